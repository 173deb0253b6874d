"""Made-up times in the designs that imports have."""

import numpy as np

from mtloop.studies.analysis.times import Times

DESIGNS = {  # the condition, of three, in which a person does a document; None if they do not do it
    "rotated": lambda person, document: (person + document) % 3,
    "own documents": lambda person, document: document % 3,
    "own people": lambda person, document: person % 3,
}


def made_up_import(chance, condition_of, percent=0.0, people=6, documents=6, length=10, slope=0.15) -> Times:
    """Condition 1 changes the time by `percent`. People, documents and sentences differ, as do people's effects."""
    rows = [
        (condition_of(person, document), person, document * length + line, document + 1)
        for person in range(people)
        for document in range(documents)
        for line in range(length)
        if condition_of(person, document) is not None
    ]
    conditions, who, segments, texts = np.array(rows).T
    words = chance.integers(3, 40, documents * length)[segments].astype(float)
    y = np.log(4000 * words) + np.log1p(percent / 100) * (conditions == 1) + chance.normal(0, 0.5, len(rows))
    y += chance.normal(0, 0.4, people)[who] + chance.normal(0, slope, (people, 3))[who, conditions]
    y += chance.normal(0, 0.2, documents + 1)[texts] + chance.normal(0, 0.3, documents * length)[segments]
    unknown, places = np.full(len(rows), np.nan), np.arange(len(rows))
    return Times(
        names=["a", "b", "c"],
        codes=[f"P{number + 1:02}" for number in range(people)],
        dialogues=places,
        conditions=conditions,
        people=who,
        segments=segments,
        documents=texts,
        positions=places + 1.0,
        words=words,
        ms=np.exp(y),
        working_ms=unknown,
        away_ms=unknown,
    )
