from support.scripted import Filler

import mtloop


class Corrector:
    uses = "draft"

    def respond(self, requests):
        changes = {"a x c": "a b c", "d e f": "d f", "g x i": "g y i", "k j": "k j"}
        return [changes.get(request.draft, "") for request in requests]


def test_replay_has_the_post_editing_tasks_measures():
    drafts, edited = ["a x c", "d e f", "g x i", "k j"], ["a b c", "d e f", "g h i", "j k"]
    given, corrector, draft = mtloop.replay([Filler(), Corrector()], ["source"] * 4, edited, draft=drafts).rows
    assert [corrector[key] for key in ("modified", "improved", "worsened", "precision")] == [3, 1, 1, 1 / 3]
    assert corrector["edits_made"] == {"insertions": 0, "deletions": 1, "substitutions": 2, "shifts": 0}
    assert corrector["edits_left"] == {"insertions": 1, "deletions": 0, "substitutions": 1, "shifts": 1}
    assert (draft["system"], draft["modified"], draft["precision"]) == ("draft", 0, None)
    assert [row["given"] for row in (given, corrector, draft)] == ["typed words", "draft", "draft"]
    assert (given["templates_empty"], given["templates_without_blank"]) == (1, 0)
    assert [row["baseline"] for row in (given, corrector, draft)] == [None, None, "Corrector"]


def test_post_editing_and_interaction_meet_on_one_scale():
    rows = mtloop.simulate([Corrector(), Filler()], ["a c"], ["a b c"], draft=["a x c"]).rows
    assert [(row["system"], row["cost"]) for row in rows] == [("Corrector", 0), ("filler", 1), ("draft", 2)]


def test_a_named_draft_row_is_not_doubled():
    rows = mtloop.replay(["draft:name=nothing", Corrector()], ["source"], ["a"], draft=["b"]).rows
    assert [row["system"] for row in rows] == ["nothing", "Corrector"]
