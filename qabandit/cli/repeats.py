"""An option that is given twice is a mistake. Typer would silently take the last."""

from collections import Counter
from typing import Any

from typer.core import TyperGroup, TyperOption

from qabandit.core.errors import UserError


class RefusingRepeats(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        command: Any = self
        rest = list(args)
        while rest and isinstance(command, TyperGroup) and rest[0] in command.commands:
            command = command.commands[rest.pop(0)]
        if not (isinstance(command, TyperGroup) or ctx.resilient_parsing):
            _, _, given = command.make_parser(command.context_class(command, resilient_parsing=True)).parse_args(rest)
            for option, times in Counter(given).items():
                if times > 1 and isinstance(option, TyperOption) and not (option.multiple or option.is_flag):
                    raise UserError(f"{option.opts[0]} is given {times} times, but takes one value.")
        return super().resolve_command(ctx, args)
