"""One refused text fails a whole call, so halving the call finds it."""

from collections.abc import Callable, Iterator, Sequence


def answer_each[Item, Answer](
    answer: Callable[[Sequence[Item]], Sequence[Answer]], items: Sequence[Item], refusal: type[Exception] = ValueError
) -> Iterator[Answer | Exception]:
    """Yield for each item its answer, or the error that it raises by itself."""
    try:
        answers: Sequence[Answer | Exception] | None = answer(items) if items else []
    except refusal as error:
        answers = None if items[1:] else [error]
    if answers is None:
        for half in (items[: len(items) // 2], items[len(items) // 2 :]):
            yield from answer_each(answer, half, refusal)
    else:
        yield from answers
