"""Every weight of the stand-in. They were set by trial on tests/emulator/standin, and only their ratios matter."""

# Choosing a tool. Each word that the request and the tool share scores its weight here times its weight there.
IN_NAME = 2.0
IN_DESCRIPTION = 1.5
IN_BOTH = 2.5
IN_PARAMETER = 0.7  # A parameter's name, or an enum's value.
IN_NOTE = 0.35  # A parameter's description.
AS_SYNONYM = 0.6  # Times the weight of the word that it stands for.
AS_VERB = 1.5  # The request's verb. Its other words weigh 1.
AS_IMPLIED = 0.7  # "Price" in "How much is it?", and "email" in a request that holds an address.
AS_VAGUE = 0.4  # Times the weight of "get" or "show", or of a word that is lent by the clause before.
# How the values fit the tool adds to that.
PER_POINT = 0.15  # For each point that a value scored, below.
PER_MISSING = -0.3
PER_UNUSED = -0.5
ASKED_TO_ACT = 1.0  # A request that fits a tool that acts, and one that reads, is for the first.
ASKED_TO_LIST = 1.5  # "List" and "all" are for a tool that lists.
PARTICLE = 0.6  # "Off", for `turn_off`.
CLOSE = 0.05  # An act is read back if another scores within this of it.
MOST_BY_FIT = 3.0  # A tool that is further than this behind the best is not tried.
ENOUGH = 1.0
ENOUGH_FOR_SKILL = 0.85

# Giving a value to a parameter. The best pairs are made first. A value scores for what it is,
CERTAIN = 5.0  # Arithmetic, a switch by name, quoted text for a text, an id like the example.
BY_FORM = 4.0  # A date for a date, an enum's value, text after "saying".
LIKELY = 3.0  # A quotation or a currency, for any string.
OPENED = 1.8  # Text after "about" or "to", a name with capitals or a familiar word.
PLAUSIBLE = 1.4  # Part of an enum's value, text with no opening word, an id or a path for any string.
PLAIN = 1.1  # A number, or words that the tool does not explain.
POSSIBLE = 0.4  # A date for a time, an id for a text.
UNLIKELY = -1.0  # A number or a date for any string, so that it needs a cue.
# and for what points at the parameter.
BY_UNIT = 3.0  # "3 nights"
BY_NAME = 2.5  # "subject Lunch"
BY_ROLE = 1.5  # "from Leeds"
BY_PLACE = 1.0  # A count stands before its thing, and an object after its verb.
REQUIRED = 0.6
TIE_BREAK = 0.01  # The longer of two texts or enum values.
# A value is taken if it scores
ANY = 0.1  # this, for a required parameter,
REFERRED = 1.7  # this, from elsewhere in the user's words,
SURE = 2.0  # and otherwise this.

# A Korean word that sounds this much like one of the tools' own is taken for it.
LOANWORD = 0.85
# A name that is spelt this much like one in a list is taken for it.
MISSPELT = 0.92
