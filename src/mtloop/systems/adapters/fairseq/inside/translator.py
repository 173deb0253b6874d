"""Answers the wire form with fairseq's own search. Text comes and goes as dictionary symbols with spaces between."""

import json
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

import torch
from fairseq import checkpoint_utils
from fairseq.data import Dictionary
from fairseq.tasks.translation import TranslationConfig, TranslationTask
from fairseq.token_generation_constraints import pack_constraints

# A checkpoint remembers files of the machine that trained it.
_FORGOTTEN = {"encoder_embed_path": None, "decoder_embed_path": None}


class Translator:
    def __init__(self, settings: Namespace) -> None:
        self.uses, self.device = settings.uses, torch.device(settings.device)
        folder = Path(settings.checkpoint).parent
        self.source, self.target = (Dictionary.load(str(folder / f"dict.{one}.txt")) for one in settings.languages)
        task = TranslationTask(TranslationConfig(), self.source, self.target)
        self.models, _ = checkpoint_utils.load_model_ensemble([settings.checkpoint], _FORGOTTEN, task)
        self.models = [model.to(self.device).eval() for model in self.models]
        search = {"beam": settings.beam, "lenpen": settings.length_penalty, "max_len_a": 2}
        self.plain = task.build_generator(self.models, Namespace(**search))
        self.constrained = task.build_generator(self.models, Namespace(**search, constraints="ordered"))

    def answer(self, request: dict[str, Any]) -> dict[str, str]:
        source = torch.cat([self._tokens(request["source"], self.source), torch.tensor([self.source.eos()])])
        if len(source) > (most := self.models[0].max_positions()[0]):
            return {"error": f"The source has {len(source):,} tokens, and the model takes {most:,}."}
        kept = [self._tokens(part, self.target) for part in request.get("template") or [] if part]
        generator, given = self.plain, {}
        if kept and self.uses == "prefix":
            given["prefix_tokens"] = kept[0][None].to(self.device)
        elif kept:
            generator, given["constraints"] = self.constrained, pack_constraints([kept]).to(self.device)
        generator.max_len_b = 10 + sum(map(len, kept))
        inputs = {"src_tokens": source[None], "src_lengths": torch.tensor([len(source)])}
        sample = {"net_input": {name: tensor.to(self.device) for name, tensor in inputs.items()}}
        best = generator.generate(self.models, sample, **given)[0][0]
        return {"text": " ".join(self.target[token] for token in best["tokens"][:-1].tolist())}

    def _tokens(self, symbols: str, dictionary: Any) -> torch.Tensor:
        return torch.tensor([dictionary.index(symbol) for symbol in symbols.split(" ") if symbol], dtype=torch.long)


def main() -> None:
    answers, sys.stdout = sys.stdout, sys.stderr  # fairseq prints as it works
    translator = Translator(Namespace(**json.loads(sys.argv[1])))
    for line in sys.stdin.buffer:
        try:
            answer = translator.answer(json.loads(line))
        except Exception as error:  # it fails that request, and the model stays loaded
            answer = {"error": f"fairseq raised {error!r}."}
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main()
