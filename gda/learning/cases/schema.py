"""Its keys in the `learning` section."""

from typing import Annotated

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError

from gda.knowledge.specs import Lines, Spec, about


class ActionCasesSpec(Spec):
    matters: Lines | None = about("What its outcomes depend on. By default that is learned.")
    outcomes: Lines | None = about("The facts that count as its outcome, as in `open $door`.")


class CasesSpec(Spec):
    improbable: Annotated[float, Field(gt=0, le=0.5)] = about(
        "An outcome that is less likely than this is a discrepancy.", 0.01
    )
    least: Annotated[int, Field(ge=2)] = about(
        "With fewer similar cases than this, the fixed model decides.", 30
    )
    patience: Annotated[int, Field(ge=1)] = about(
        "How often an improbable outcome is flagged before it can become ordinary.", 20
    )
    capacity: Annotated[int, Field(ge=10, le=1_000_000)] = about(
        "The most cases that are kept for one action.", 10_000
    )
    actions: dict[str, ActionCasesSpec] = about("What is known of each action's cases.", {})


def _switch(value: object) -> object:
    if isinstance(value, dict | CasesSpec):
        return value
    try:
        return {} if TypeAdapter(bool).validate_python(value) else None
    except ValidationError:
        raise ValueError("expected true, false, or settings such as {least: 50}") from None


class CaseOptions(Spec):
    expectations: Annotated[
        CasesSpec | None, BeforeValidator(_switch, json_schema_input_type=CasesSpec | bool | None)
    ] = about("Learn what actions lead to from cases: `true`, or settings.")
