"""The suite's sentences, all model-written. Times from before a change here do not compare with those after it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Sentence:
    source: str
    reference: str
    draft: str

    def parts(self, blanks):
        """A template: the reference, less `blanks` words that are spread evenly over it and never touch."""
        words = self.reference.split()
        missing = {(2 * number + 1) * len(words) // (2 * blanks) for number in range(blanks)}
        marked = " ".join("_" if position in missing else word for position, word in enumerate(words))
        return [part for kept in marked.split("_") for part in (kept.strip(), None)][:-1]


SENTENCES = {
    "short": Sentence(
        "The shop is closed today.",
        "Der Laden ist heute leider geschlossen.",
        "Die Laden ist heute geschlossen.",
    ),
    "medium": Sentence(
        "The city wants to build two new schools near the river by next summer.",
        "Die Stadt will bis zum nächsten Sommer zwei neue Schulen am Fluss bauen.",
        "Die Stadt will zwei neue Schule in der Nähe des Flusses bis nächsten Sommer bauen.",
    ),
    "long": Sentence(
        "After the storm had damaged many roofs in the old town, the mayor promised that every family would "
        "get help with the repairs before the winter begins.",
        "Nachdem der Sturm viele Dächer in der Altstadt beschädigt hatte, versprach der Bürgermeister, dass jede "
        "Familie noch vor dem Winter Hilfe bei den Reparaturen erhalten werde.",
        "Nach der Sturm viele Dächer in der alten Stadt beschädigt hatte, der Bürgermeister versprach, dass jede "
        "Familie würde Hilfe mit den Reparaturen bekommen, bevor der Winter beginnt.",
    ),
}
