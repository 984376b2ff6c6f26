"""Prints what is in stock at the stalls that a question names, or else at all of them."""

import sys

from foodcourt.kitchen import Kitchen

kitchen, question = Kitchen(), " ".join(sys.argv[1:]).casefold()
# A stall has no aliases, but those of its dishes end in its name.
names = {name.split()[-1]: dish.stall for dish in kitchen.dishes for name in dish.aliases}
names |= {stall.removesuffix(" stall"): stall for stall in kitchen.stalls}
named = {stall for name, stall in names.items() if name in question}
for stall in kitchen.stalls:
    if stall in named or not named:
        dishes = ("{dish} ({price_yen} yen)".format(**dish) for dish in kitchen.get_menu(stall)["dishes"])
        print(f"The {stall} stall: {', '.join(dishes)}.")
