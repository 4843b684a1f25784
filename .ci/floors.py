"""Print the lowest version that setup.cfg allows of each package, extras too, as requirements."""

import configparser
import re

setup = configparser.ConfigParser()
setup.read("setup.cfg")
lists = setup["options"]["install_requires"], *setup["options.extras_require"].values()
for requirement in "\n".join(lists).splitlines():
    versions, semicolon, marker = requirement.partition(";")
    if floor := re.match(r"(.+?)>=([\w.]+)", versions):
        print(f"{floor[1]}=={floor[2]}{semicolon}{marker}")
