"""Infers values that cannot be evaluated, such as a dependency's output, from their known results."""

from collections.abc import Hashable
from typing import Any

from tfsift.configuration import functions
from tfsift.configuration.comparison import fingerprint
from tfsift.configuration.functions.texts import TEMPLATE
from tfsift.configuration.value import OBJECT, TUPLE, InvalidError, Value, as_text, from_plain
from tfsift.values.equality import UNKNOWN


class InferredValues:
    """Known results of unknown values. Equal expressions share a result, also across revisions."""

    def __init__(self) -> None:
        self._results: dict[Hashable, Any] = {}

    def learn(self, value: Value, result: Any) -> None:
        """Records `result` for `value` and for each unknown part of it."""
        if value.data is UNKNOWN or value.rest is not None:
            self._results[fingerprint(value)] = result
        if isinstance(value.data, dict) and isinstance(result, dict):
            for key in value.data.keys() & result.keys():
                self.learn(value.data[key], result[key])
        elif isinstance(value.data, list) and isinstance(result, list) and len(value.data) == len(result):
            for pair in zip(value.data, result, strict=True):
                self.learn(*pair)

    def learn_formatted(self, value: Value, text: str) -> bool:
        """Like `learn`, for a template whose output was reformatted. False if `text` does not match it."""
        places = [index for index, character in enumerate(text) if not character.isspace()]
        dense, position = "".join(text.split()), 0
        parts = value.inputs if value.data is UNKNOWN and value.operation == TEMPLATE else (value,)
        gaps: list[Value] = []
        fixed = [""]
        for part in parts:
            if (known := as_text(part.data)) is None:
                gaps.append(part)
                fixed.append("")
            else:
                fixed[-1] += "".join(known.split())
        if not dense.startswith(fixed[0]):
            return False
        position = len(fixed[0])
        for count, (gap, after) in enumerate(zip(gaps, fixed[1:], strict=True), 1):
            end = dense.rfind(after, position) if count == len(gaps) else dense.find(after, position)
            if end < 0:
                return False
            if after or count == len(gaps):  # between two gaps that touch, there is no telling where one ends
                is_alone = count == 1 or bool(fixed[count - 1])
                if is_alone:
                    self.learn(gap, text[places[position] : places[end - 1] + 1] if end > position else "")
            position = end + len(after)
        return position == len(dense)

    def filled(self, value: Value) -> Value:
        """`value` with the recorded results in place of its unknown parts. It keeps its origins and sites."""
        if value.is_known:
            return value
        if value.data is UNKNOWN or value.rest is not None:
            if (key := fingerprint(value)) in self._results:
                return self._with_result(value, self._results[key])
            if value.operation in functions.FUNCTIONS:
                try:
                    again = functions.call(value.operation, [self.filled(argument) for argument in value.inputs])
                except InvalidError:
                    return value
                return again.via(value.origins).placed(value.site) if again.is_known else value
        if isinstance(value.data, dict):
            return value._replace(data={key: self.filled(member) for key, member in value.data.items()})
        return value._replace(data=list(map(self.filled, value.data))) if isinstance(value.data, list) else value

    def _with_result(self, value: Value, result: Any) -> Value:
        found = from_plain(result, value.origins, (TUPLE, OBJECT)).placed(value.site)
        if value.rest is None or not isinstance(found.data, dict):
            return found
        others = {key: member.via(value.rest) for key, member in found.data.items()}
        return found._replace(data=others | {key: self.filled(member) for key, member in value.data.items()})
