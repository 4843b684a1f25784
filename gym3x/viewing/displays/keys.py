"""Physical keys by GLFW's names, as gym3 has them, from SDL's scancodes and a browser's codes."""

import string


def _run(scancode: int, pairs: str) -> list[tuple[int, str, str]]:
    """Keys with consecutive scancodes, each written as NAME:Code."""
    keys = [pair.partition(":") for pair in pairs.split()]
    return [(scancode + offset, name, code) for offset, (name, _, code) in enumerate(keys)]


_KEYS = [
    *_run(4, " ".join(f"{letter}:Key{letter}" for letter in string.ascii_uppercase)),
    *_run(30, " ".join(f"{digit}:Digit{digit}" for digit in "1234567890")),
    *_run(40, "ENTER:Enter ESCAPE:Escape BACKSPACE:Backspace TAB:Tab SPACE:Space MINUS:Minus"),
    *_run(46, "EQUAL:Equal LEFT_BRACKET:BracketLeft RIGHT_BRACKET:BracketRight"),
    *_run(49, "BACKSLASH:Backslash WORLD_2:IntlHash SEMICOLON:Semicolon APOSTROPHE:Quote"),
    *_run(53, "GRAVE_ACCENT:Backquote COMMA:Comma PERIOD:Period SLASH:Slash CAPS_LOCK:CapsLock"),
    *_run(58, " ".join(f"F{number}:F{number}" for number in range(1, 13))),
    *_run(70, "PRINT_SCREEN:PrintScreen SCROLL_LOCK:ScrollLock PAUSE:Pause INSERT:Insert"),
    *_run(74, "HOME:Home PAGE_UP:PageUp DELETE:Delete END:End PAGE_DOWN:PageDown"),
    *_run(79, "RIGHT:ArrowRight LEFT:ArrowLeft DOWN:ArrowDown UP:ArrowUp NUM_LOCK:NumLock"),
    *_run(84, "KP_DIVIDE:NumpadDivide KP_MULTIPLY:NumpadMultiply KP_SUBTRACT:NumpadSubtract"),
    *_run(87, "KP_ADD:NumpadAdd KP_ENTER:NumpadEnter"),
    *_run(89, " ".join(f"KP_{digit}:Numpad{digit}" for digit in "1234567890")),
    *_run(99, "KP_DECIMAL:NumpadDecimal WORLD_1:IntlBackslash MENU:ContextMenu"),
    *_run(103, "KP_EQUAL:NumpadEqual"),
    *_run(104, " ".join(f"F{number}:F{number}" for number in range(13, 25))),
    *_run(
        224, "LEFT_CONTROL:ControlLeft LEFT_SHIFT:ShiftLeft LEFT_ALT:AltLeft LEFT_SUPER:MetaLeft"
    ),
    *_run(228, "RIGHT_CONTROL:ControlRight RIGHT_SHIFT:ShiftRight RIGHT_ALT:AltRight"),
    *_run(231, "RIGHT_SUPER:MetaRight"),
]
UNKNOWN = "UNKNOWN"
BY_SCANCODE = {scancode: name for scancode, name, _ in _KEYS}
BY_BROWSER_CODE = {code: name for _, name, code in _KEYS}
