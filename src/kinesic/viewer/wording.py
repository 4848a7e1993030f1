"""An edit in words, for the page to say what was done, undone or redone."""

from kinesic.results.corrections.edit import (
    BRIDGED,
    DELETE,
    EMPTIED,
    EXCHANGE,
    FOLLOWED,
    MERGE,
    MOVE,
    PLACED,
    SPLIT,
    SWAP,
    SWAPPED,
    Edit,
)

_PHRASES = {
    PLACED: "moved {point} of person {person}",
    EMPTIED: "emptied {point} of person {person}",
    BRIDGED: "bridged {point} of person {person}",
    FOLLOWED: "followed {point} of person {person}",
    SWAPPED: "swapped {point} of person {person} with its mirror",
    SWAP: "swapped left and right of person {person}",
    MERGE: "merged person {person} into person {other}",
    SPLIT: "split person {other} from person {person}",
    EXCHANGE: "exchanged people {person} and {other}",
    DELETE: "deleted person {person}",
}


def in_words(edit: Edit) -> str:
    point = f"the {edit.joints[0].replace('_', ' ')}" if edit.joints else ""
    if edit.method == EMPTIED and len(edit.joints) > 1:
        point += f" and {len(edit.joints) - 1} more points"
    phrase = _PHRASES[edit.method if edit.action == MOVE else edit.action]
    first, last = edit.frames[[0, -1]]
    where = f"frame {first}" if first == last else f"frames {first} to {last}"
    return f"{phrase.format(point=point, person=edit.person, other=edit.other)} in {where}"
