"""What all parts of a config share."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """An immutable group of settings that refuses unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)
