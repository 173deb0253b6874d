"""Systems whose answers are known in advance."""

from mtloop.harness.store.runs import Store


class Scripted:
    """Gives its answers in turn, and raises those that are exceptions."""

    def __init__(self, *answers, uses="template", name="scripted"):
        self.answers, self.uses, self.name, self.requests = answers, uses, name, []

    def respond(self, requests):
        if requests[0].segment is None:  # the warm-up
            return [""]
        self.requests += requests
        answers = [self.answers[min(len(request.history), len(self.answers) - 1)] for request in requests]
        for answer in answers:
            if isinstance(answer, Exception):
                raise answer
        return answers


class Filler:
    """Honours any template. It fills each blank with one word, and translates by copying the source."""

    def __init__(self, word="x", name="filler", uses="template"):
        self.word, self.name, self.uses = word, name, uses

    def respond(self, requests):
        return [
            " ".join(part.text if part else self.word for part in request.template) or request.source
            for request in requests
        ]


def stored_dialogues(run=1, db="mtloop.db"):
    """For each arm of the run, its dialogues in the order of their segments."""
    with Store(db) as store:
        arms = [store.dialogues(arm.id).values() for arm in store.arms(run)]
    return [sorted(dialogues, key=lambda dialogue: dialogue.segment.position) for dialogues in arms]
