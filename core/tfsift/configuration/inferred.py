"""Fills in what the source cannot tell from what it is known to have come to, such as another unit's output."""

from collections.abc import Hashable
from typing import Any

from tfsift.configuration import functions
from tfsift.configuration.comparison import fingerprint
from tfsift.configuration.functions.texts import TEMPLATE
from tfsift.configuration.partial import OBJECT, TUPLE, InvalidError, Value, as_text, lifted
from tfsift.values.equality import UNKNOWN


class InferredValues:
    """Unknown values that are made alike are the same, so what one revision shows of them serves for another."""

    def __init__(self) -> None:
        self._results: dict[Hashable, Any] = {}

    def learn(self, value: Value, result: Any) -> None:
        if value.data is UNKNOWN or value.rest is not None:
            self._results[fingerprint(value)] = result
        if isinstance(value.data, dict) and isinstance(result, dict):
            for key in value.data.keys() & result.keys():
                self.learn(value.data[key], result[key])
        elif isinstance(value.data, list) and isinstance(result, list) and len(value.data) == len(result):
            for pair in zip(value.data, result, strict=True):
                self.learn(*pair)

    def learn_formatted(self, value: Value, text: str) -> bool:
        """The same for a template whose text has been formatted since. False if `text` is not from that template."""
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
        """It keeps its origins and its sites."""
        if value.is_known:
            return value
        if value.data is UNKNOWN or value.rest is not None:
            if (key := fingerprint(value)) in self._results:
                return self._with_result(value, self._results[key])
            if value.operation in functions.FUNCTIONS:
                try:
                    again = functions.call(value.operation, [self.filled(one) for one in value.inputs])
                except InvalidError:
                    return value
                return again.via(value.origins).placed(value.site) if again.is_known else value
        if isinstance(value.data, dict):
            return value._replace(data={key: self.filled(one) for key, one in value.data.items()})
        return value._replace(data=list(map(self.filled, value.data))) if isinstance(value.data, list) else value

    def _with_result(self, value: Value, result: Any) -> Value:
        found = lifted(result, value.origins, (TUPLE, OBJECT)).placed(value.site)
        if value.rest is None or not isinstance(found.data, dict):
            return found
        others = {key: one.via(value.rest) for key, one in found.data.items()}
        return found._replace(data=others | {key: self.filled(one) for key, one in value.data.items()})
