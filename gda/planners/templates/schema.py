"""The shape of the `templates` section."""

from __future__ import annotations

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from gda.knowledge.specs import Lines, Spec, Text, about


def _listed(value: object) -> object:
    """One step needs no brackets, and an action needs no key."""
    steps = value if isinstance(value, list) else [value]
    return [{"action": step} if isinstance(step, str) else step for step in steps]


_STEPS = BeforeValidator(
    _listed, json_schema_input_type="list[StatementSpec | str] | StatementSpec | str"
)


class StatementSpec(Spec):
    action: Text | None = about("An action with its arguments. The line alone will do.")
    if_: Lines | None = Field(None, alias="if", description="Run `do` once, if these can hold.")
    while_: Lines | None = Field(
        None, alias="while", description="Run `do` for as long as these can hold."
    )
    repeat: Annotated[list[StatementSpec], _STEPS] = about(
        "Run the first of these that takes a step, again and again until none does.", []
    )
    params: dict[str, str] = about("Types of the parameters that the conditions choose.", {})
    do: Annotated[list[StatementSpec], _STEPS] = about("The steps of an `if` or `while`.", [])
    else_: Annotated[list[StatementSpec], _STEPS] = Field(
        [], alias="else", description="The steps to take if the conditions of `if` cannot hold."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        kinds = (self.action, self.if_, self.while_, self.repeat or None)
        if sum(kind is not None for kind in kinds) != 1:
            raise ValueError("give an action, or exactly one of 'if', 'while' and 'repeat'")
        if self.else_ and self.if_ is None:
            raise ValueError("'else' goes with 'if'")
        if self.if_ is None and self.while_ is None:
            if self.do or self.params:
                raise ValueError("'do' and 'params' go with 'if' or 'while'")
        elif not self.do:
            raise ValueError("'do' is missing; list the steps to take")
        return self


class TemplateSpec(Spec):
    steps: Annotated[list[StatementSpec], _STEPS] = Field(
        min_length=1, description="Actions, and `if`, `while` and `repeat` with steps of their own."
    )
