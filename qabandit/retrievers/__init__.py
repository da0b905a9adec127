"""Finding a question's passages: the built-in retriever, a user's documents, and a dataset's passages as one pool."""

from qabandit.core.components import Component, hookimpl
from qabandit.core.retriever import RetrieverOptions


@hookimpl
def qabandit_retrievers() -> list[Component]:
    summary = "Passages that share the question's rarer words, in any language. It needs no model."
    return [Component("bm25", summary, RetrieverOptions, "qabandit.retrievers.bm25:Bm25")]
