"""A tree in words: what gets printed, stored with results and drawn."""

from collections.abc import Iterator

from pydantic import BaseModel


class Node(BaseModel):
    role: str  # root, instantiation, question or leaf
    text: str
    detail: str = ""
    answer: str = ""  # that leads here from the parent
    shade: float | None = None  # a leaf's probability, where it has one
    series: list[list[float | None]] = []  # a leaf's prototype, then some of its members
    children: list["Node"] = []

    def __str__(self) -> str:
        return "\n".join(self._lines("", ""))

    def _lines(self, branch: str, indent: str) -> Iterator[str]:
        answer = f"{self.answer}: " if self.answer else ""
        yield f"{branch}{answer}{self.text}  {self.detail}".rstrip()
        for child in self.children:
            if len(self.children) == 1:
                yield from child._lines(indent, indent)
            elif child is self.children[-1]:
                yield from child._lines(f"{indent}└─ ", f"{indent}   ")
            else:
                yield from child._lines(f"{indent}├─ ", f"{indent}│  ")
