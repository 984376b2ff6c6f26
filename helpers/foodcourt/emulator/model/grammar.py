"""The patterns of English clauses. They read `tokens.shape_of`: words with a space after each, 0 and _ for values."""

import re

from foodcourt.emulator.model import english


def either(text: str) -> str:
    """A pattern for any one of the phrases, with its space. A comma and a space part them, and lines may break."""
    return f"(?:{' '.join(text.split()).replace(', ', '|')}) "


ENDS = english.words(". ? ! ;") | {"\n"}
JOINTS = ENDS | english.words("and , & + plus then afterwards - – — so but or while")
# Nothing joins the items of "2 teas 1 coffee", and "&" does not part "3 salt & vinegar", nor "+" a sum.
NEXT_ITEM = re.compile(r"0 (?:(?!(?:to|for|in|at|on|of|x) )[a-z]+ )+(?=0 [a-z]{3})|[a-z]{3,} (?=i'm \w+ $)")
NO_JOINT = re.compile(r"0 [a-z]+ (?=& [a-z]{3})|(?<!x )[0)] (?=\+ |plus |- )|\S+ (?=then [,]|so much)|in a ")

AT_THE_END = r"(?= \W| $| thank| please)"
# Each of these only means "please".
COURTESY = re.compile(
    r"(?<!\S)"
    + either(
        rf"""kindly, asap, (?:right|straight) away, as well, (?:as )?(?:soon|quick|fast) as (?:possible|you can),
        if possible, if that (?:is )?(?:ok\w*|alright),
        (?:when|whenever|if|while) you(?:'re \w+| can| could| would| don't mind| \w+ a \w+){AT_THE_END},
        if you(?:'d| would) be so kind,
        (?:many )?(?:thanks|thank you|cheers|ta)(?: (?:ever )?\w+ much| a \w+| 0| again| in advance)?{AT_THE_END},
        too{AT_THE_END}, (?<= )[wc]ould you{AT_THE_END}, (?<![a-z] )that(?:'ll be| is)? (?:all|it){AT_THE_END},
        would be (?:great|good|lovely|perfect){AT_THE_END}, (?:should|will) do(?: it| me| us)?{AT_THE_END},
        to \w+ (?:me|us) (?:up|going|over), for (?:me|us|myself)(?: and (?:my \w+|our \w+|the kids){AT_THE_END})?,
        for (?:lunch|dinner|here|good), in full{AT_THE_END}, with immediate effect,
        sorry (?:for the (?:bother|trouble|hassle)|to (?:bother|trouble) you),
        (?:with|on|to|from) (?:my|the) (?:saved card|card on file), at the moment, while (?:i|we) wait,
        to (?:eat|have) (?:now|here|in)"""
    )
)
# What may open any clause, and adds nothing to it.
LEAD_IN = re.compile(
    r"(?:[^\w\s$€£¥(] |\n |"
    + either(
        r"""(?:hi|hello|hey)(?: there)?, hiya, ugh, yo, ok, okay, alright, so, and, but, or, plus, also, just, now,
        then, please, thanks(?! for), today, afterwards, yes, yeah, yep, sure, great, well, o+[hf], a[hw]+, wow, whoa,
        yikes, seriously, u[mh]+, hm+, omg, while, first(?! class), finally, actually, sorry, sadly, unfortunately,
        (?:cool|fine|perfect|right)(?= [,.!i]), excuse me, never mind(?= [,] \w), not bad, in that case,
        good (?:morning|afternoon|evening), go ahead, go on, (?:i )?think(?= (?:i'll|we'll|i'd)), no(?= wait| make)"""
    )
    + ")*"
)

SOFTLY = f"(?:{either('just, also, really, possibly, still, then, now, only, please, finally, thanks')})*"
WHO = either("customer, guest, client, member, user, patient")
RELAYED = re.compile(rf"(?:{WHO}\S+|[a-z]{{4,}} [0_]) (?:wants|needs|would like|would love) ")
WANT = either(
    rf"""(?:i|we)(?:'d| would| should) {SOFTLY}(?:like|love),
    (?:(?:i|we) )?{SOFTLY}(?:want|need|wish(?= to)|would like),
    (?:(?:the )?{WHO}(?:\S+ )?|[a-z]{{4,}} [0_] )(?:wants|needs|would like|would love), (?:my|our|the) \w+ would like"""
)
# "I'll have tea" is a request, and "I'll wait" is none.
CHOOSING = "(?:have|take|get|go|do|try|grab|order|book|pay|buy|rent|hire|reserve|need)"
BEFORE_A_VERB = either(
    rf"""(?:can|could|may|might) (?:i|we), (?:can|could|would|will) (?:you|someone)(?: mind| be able to)?,
    let(?: me| us)?, (?:can|could) the \w+(?= \w+ (?:me|us) | start | make ),
    (?:(?:i|we|he|she)'ll|(?:i|we|my \w+) will|(?:i'm )?going(?: to)?)(?= {SOFTLY}{CHOOSING}), lemme,
    any chance (?:i|we|you) could, is it possible to, help me, you (?:can|may), feel free to,
    (?:i'm|we're) (?:here|ready|looking|hoping|trying) to, (?:i )?gotta, (?:i|we) (?:have|got) to,
    (?:i was wondering|i wonder) if (?:you|i) could, mind(?= \w+ing), have the \w+(?= start| get| make),
    (?:(?:i|we) )?could(?= go for| do with), (?:we're|i'm)(?= going with| looking for), {WANT}(?:you )?to, go ahead and,
    (?:ask|tell|get) the \w+ to"""
)
BEFORE_A_THING = WANT + "|" + either("gimme, i'm after, i fancy, i'd go for, any chance of")
# A frame turns what follows it into a request.
FRAME = re.compile(rf"(?:{BEFORE_A_VERB}{SOFTLY})+|(?P<thing>{BEFORE_A_THING})")
# After a frame, these verbs too ask for a thing.
TAKES = re.compile(
    either(
        r"""(?:get\w*|give|bring|make|grab|do) (?:me|us), go\w* (?:with|for), do with, trouble you for, ask the \w+ for,
        send over, \w+ (?:me|us)(?: up| out)? with, put (?:me|us) down for, (?:get )?start\w* on, have, take, grab,
        try"""
    )
)
# An answer may open with these.
NAMING = re.compile(
    either(
        r"""(?:call|name|title) it, it(?: is| was| came to| comes to)?(?: called)?, (?:just )?(?:say|put|write),
        (?:the )?\w+ says(?= [_0] \W*$)"""
    )
)
# "Permanently delete it"
MANNER = re.compile(r"(?:\w+ly|force) (?!\w+ed )\w")

QUESTION = re.compile(
    either(
        """what, when, where, which, who, whose, why, how, is, are, was, were, does, did, has, should, shall, would,
        will, can, could, isn't, didn't, wasn't, (?:got )?any, anything,
        (?:do|have|had|am|don't|must|may) (?:i|we|you|they|my|the|people), have(?= _ (?:and _ )?\\w+ed )"""
    )
)
# "I would like to know what it costs"
WONDERING = re.compile(r"(?:\S+ )*?(?:know|wondering|see|(?:remind|tell) me) (?=(?:what|which|how|when|where) )")
PUTS_OFF = re.compile(either("in an? (?:minute|hour|day|week|month|year|while|bit)"))
FEELING = re.compile(r"(?:i'm|we're) (?:so |really )?[a-z]+ $")
RETRACTS = re.compile(either("no(?= $), wait, oops, whoops, er, erm, hang on, rather, correction, i meant?"))
TAKES_BACK = re.compile(either("(?:scrap|cancel|undo|forget|strike|hold) that(?= $| thought), i take (?:that|it) back"))
# A phrase of this shape says when, or on what terms: "In that event", "pending approval", "Next time".
SETS_TERMS = re.compile(
    either(
        r"""(?:in(?! an? )|upon|from|pending|subject to|barring|failing|given|depending)(?= \w),
        on (?:\w+(?:al|ion|ment)|receipt), (?:next|last|each|every|any|worst|best) (?:time|case), some(?:day|time),
        (?:eventual|ultimate|alternative|normal|ideal)ly"""
    )
)
_CORRECTING = either("wait, oops, rather, correction :, i meant?, (?:make|change) (?:that|it)(?: to)?(?= 0 $| an? )")
CORRECTION = re.compile(f"(?:{_CORRECTING})+(?=.)")
# A clause that opens so forbids something, or sets a condition.
HEDGE = re.compile(
    either(
        rf"""{"|".join(sorted(english.WAVERING))}, until, though, although, (?:check|confirm) with (?:me|us),
        ask (?:me|us) first, don't, do not, never, only (?:if|once|when|after),
        only(?= $), [as][so] (?:long|soon) as, in case, on condition, providing, whenever,
        the (?:moment|minute|second)(?= \S+ \S), hold (?:on|off), wait, hang on, oops, once, after, before,
        when(?= (?!is |are |was |do |does |did |will |can |could |the next )\S+ \S), no(?= (?:need|more|way) | $),
        not(?= now | yet | $)"""
    )
)
# So does this, unless it is a question: "Should it rain, cancel".
SUPPOSING = re.compile(either("(?:should|were|had) (?:it|the|my|there|you|they|anyone)"))
# What follows these words is a clause of its own, or free text.
SUBORDINATE = re.compile(
    f" {either('to, that, if, whether, what, when, which, saying, says, because, since, as, about, called, :')}.*", re.S
)

MONEY = "|".join(sorted(english.CURRENCIES | english.MONEY - {"pound"}))
# Ways to ask for something without naming it.
_IMPLIED = {
    r"how much (?!do [iw]|longer|\w+ (?:is|are|does|do|has|have) )": "price",
    rf"how many (?:{MONEY})|comes? to|(?:would|do) (?:i|we) pay|go(?:ing)? for": "price",
    r"(?:set|run) (?:me|us)|cheapest|priciest": "price list",
    r"you(?:'re)? (?:\w+ )?(?:have|got|sell|serv|offer|carry|stock)|you've got|have you|options|kinds"
    r"|^what .*(?:can i (?!do)|there|available|on offer)": "list sell search menu",
    r"(?:any|much) (?:\w+ )+left|(?:got|you) any|running low|sold out": "stock search",
    r"0 (?:squared|to the power|% of)": "calculate",
    r"(?:days?|weeks?|time) off": "leave",
    r"(?:more|extra|another) (?:0 )?(?:time|minute|hour|day|night|week|month)": "extend",
    r"change (?:the|its) name": "rename",
    r"(?:switch|turn) on ": "activate enable",
    r"money back": "refund",
    r"(?:me|know) about|^who (?!are you)": "info",
    r"0 away from 0": "subtract",
    r"how many \w+ (?:are |is |are there )?(?:in )?0": "convert",
    rf"0 (?:\w+ ){{0,2}}(?:in|into|to|for) (?:{MONEY})s?\b": "convert currency",
    r"where (?:is )?(?:my|_)|how much longer|how long (?:till|until)|^(?:has|is|was|did) (?:\w+ ){0,2}[_0]": "status",
    r"what time|^when": "time showtime",
    r"how many .*(?:have|left)": "stock",
    r"^(?:what|how|when) .*(?:do|have|am) i ": "user customer member account",
    r"get from": "route",
    r"looking for|mention": "search",
    r"^(?:(?:is there|has|any|what) .*\bin|does .*\bhave) ": "contain",
    r"all (?:the |your )?\w+s |every": "list",
    r"^(?:what time|when) .* (?:open|close) ": "hours",
}
IMPLIED = {re.compile(rf"\b(?:{pattern})"): english.stems(meaning) for pattern, meaning in _IMPLIED.items()}
