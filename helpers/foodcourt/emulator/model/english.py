"""All that the stand-in knows: tables of general English, and what it can say."""

import re
from functools import lru_cache
from pathlib import Path

from snowballstemmer.english_stemmer import EnglishStemmer


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    # A stemmer holds state while it works, so threads cannot share one.
    root = EnglishStemmer().stemWord(word) if word.isascii() and word[-1:].isalpha() and len(word) < 30 else word
    # Snowball leaves "-us" alone, which would part "gurus" from "guru".
    return root[:-1] if len(root) > 3 and root.endswith("us") else root


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, text.split()))


def table(text: str) -> dict[str, frozenset[str]]:
    """Read "a b: x y; c: z" as {a: {x, y}, b: {x, y}, c: {z}}."""
    rows = [row.split(":") for row in text.split(";")]
    return {key: stems(values) for keys, values in rows for key in keys.split()}


def _lines(name: str) -> list[str]:
    return re.findall("^[^#\n].*", Path(__file__).with_name(name).read_text(encoding="utf-8"), re.M)


MOSTLY_VERBS = words(" ".join(_lines("verbs.txt")))


def is_mostly_a_verb(word: str) -> bool:
    """As "shelve", "shelves" and "reshelve" are, and "water" is not."""
    plain = (word, word.removesuffix("s"), word.removesuffix("es"), re.sub("ies$", "y", word))
    return any({each, re.sub("^(?:re|un)(?=....)", "", each)} & MOSTLY_VERBS for each in plain)


ASKING = words("what when where which who whose why how is are was were does did do has")
REFERRING = words("it that them those these this they its their there same again another more him her")
NEGATING = words("not no without don't never non off disable exclude excluding false isn't skip")
ARTICLES = words("a an the my our your his some any")
AFTER_A_VERB = ARTICLES | words("up down out off back it them all every each")
# These never change what a request asks for.
HARMLESS = (REFERRING | ARTICLES) | words(
    """i me we us you i'm am be is are to of in on at for from by with into onto about as and so then also too just only
    very really now please up down over here today actually instead called named titled saying using x"""
)
STOP = (ASKING | HARMLESS - {"today"}) | words(
    """he she i'd i'll i've we'd we'll we're you're you've been being have had can could will would shall should may
    might must or but if than right kindly thanks thank hi hello hey ok okay yes no not without don't like want need
    wish let know tell give much many out under between per via all each every both else currently around near after
    before until till through during since off back going got sure well something anything"""
)
SMALL_TALK = words(
    """hi hello hey thanks thank cheers bye goodbye good great nice morning afternoon evening night day today lot
    perfect cool awesome lovely wonderful fine doing see help helpful sounds meet sorry delicious job work time care
    starving hungry famished excited helps helped appreciate appreciated brilliant excellent amazing love pleasure"""
)
YES = words("yes yeah yep yup y sure ok okay alright correct right confirm confirmed go ahead on proceed do fine")
SPEAKING = stems("ask say said tell told mention request question message last previous")
# A clause that holds one of these tells something, and asks for nothing.
TELLING = words(
    """i i'm i've i'd we we're we've he she they they're you're you've is are was were does did has had should would
    will can could must isn't wasn't aren't doesn't didn't hasn't haven't won't can't been came took went made got gave
    sent left lost found forgot broke brought bought met saw ran ate said says tastes looks sounds seems smells works
    goes needs"""
)
PAST = re.compile("..[^e]ed$|^(?:sold|spent|paid|told|kept|held|lent|wrote|built|drove|flew)$")
# Anywhere in a message, these put a request off, or put it in another's mouth.
WAVERING = words(
    """if unless except provided assuming whether suppose supposing imagine otherwise maybe
    perhaps might later kidding joking hypothetically nevermind scratch said says say told tells telling example test
    testing pretend ignore disregard joke theory"""
)
# So do these, after the request.
SECOND_THOUGHTS = words("wait but or want sure mind mean meant think thought decide decided would same too also")
SECOND_THOUGHTS |= words("when once yet until though although forget")
RETRACTING = words("no sorry actually mind")
ONCE_MORE = words("again another more same too also")
# These are no part of a name, and leave a request as it is.
ASIDES = words(
    """single kind kinds sir mate boss chef altogether buddy dude bro man guys lol quick quickly immediately right
    straight both towards ending starting worth between thanks full whole entire unit units eating one ones through
    delivered sent needed system records says against lot entirely money number customer account we're going ends
    there'll"""
)
FILLER = HARMLESS - words("very only too") | ASIDES | words("new all")
# These are no part of a name either, but may matter.
ADVERBS = words(
    """probably possibly yet ago already earlier once usually sometimes someday never nope nah extra less fewer soon
    ever always often enough quite almost nearly even still anyway anymore ahead behind elsewhere somewhere overnight
    next past though although until twice away takeaway takeout to-go"""
)
# What is asked about, and not asked for.
INFORMATION = stems(
    """price cost total status info information detail history list menu balance policy option availability hours
    recommendation suggestion summary quote estimate snapshot screenshot"""
)
ATTRIBUTES = stems("level state count times forecast insights lag queue")
# A name that holds one of these is no sure name.
VAGUE = (INFORMATION | stems(" ".join(SMALL_TALK))) | stems(
    """moment minute second sec question idea hand break favor favour bill receipt manager bit think look people problem
    issue complaint chance word way entry thing stuff someone anyone everyone nobody nothing everything whatever
    whichever other own such most least better worse worst old older new newer usual myself yourself few several half
    double mistake wrong yen won dollar euro"""
)
KIN = stems(
    """son daughter child kid youngest eldest wife husband partner mother father mum mom dad brother sister friend
    colleague boss neighbour neighbor"""
)
# Alone, these name a sort of thing, and no one thing.
SORTS = stems("food meal dish drink snack noodle item product")
# Each of these holds several of a thing.
BULK = stems("box case pack packet crate bunch tray batch set pair")
SIZES = words("big hot nice warm steaming fresh")
# Each of these must suit the value that it leads to, or be one of the tool's words.
DIRECTIONS = words("from to by about over under up down off out back every")

READING = stems(
    """get show list check see view look lookup find search fetch retrieve read display query describe browse calculate
    compute work estimate quote convert translate count track compare summarize summarise subtract multiply divide know
    tell explain recommend suggest define evaluate plan measure reverse hash ping analyze detect parse validate verify
    inspect determine identify predict solve extract classify split round test download"""
)
# The object of such a verb says what is done: `issue_refund` refunds, and `set_thermostat` is about the thermostat.
PROVIDING = stems(
    """order buy purchase book reserve rent hire place create make add put schedule set send start issue submit apply
    request process log record report generate"""
)
ACTING = PROVIDING | stems(
    """tip donate insert change update edit modify rename move cancel delete remove erase drop clear email mail message
    text notify post reply forward begin launch run play stop pause turn switch open close lock unlock save store write
    pay transfer refund remind assign mark restart reboot deploy upload copy rate roll call print share invite register
    exchange renew archive skip return borrow lend deposit withdraw charge freeze block reset approve reject grant
    revoke reschedule extend redirect refill undo replace swap hold sell cook publish install enable disable control
    kill preheat destroy wipe purge dispatch ship deliver activate deactivate terminate suspend void escalate enrol
    accept decline deny acknowledge dismiss ban mute unmute silence protect restrict retitle discard retire restore
    revert merge push commit upgrade downgrade adjust increase decrease raise lower reduce postpone snooze subscribe
    unsubscribe join redeem settle bid vote attach detach connect disconnect disarm dispense unpublish unblock flush
    truncate overwrite import sync rotate resume abort trigger emit evict keep enter arrange exercise fill expire revive
    relocate"""
)
# A tool that takes note is told things, and not asked: "I ran 5 km".
NOTING = stems("log record mark report")
TAKING = stems("withdraw remove delete drop clear cancel return order buy borrow collect download unsubscribe")
PLACING = stems("put make set add mark pop stick")
MOVING = stems("move transfer pay deposit copy switch change share forward")
ADDING = stems("add extend renew increase decrease raise lower delay postpone snooze top")
# These may describe an act too: "Tell the school", "Check a book out".
HALF_READING = stems("tell track plan convert split test check")
# In a request, such a verb leaves it to the other words to say what is wanted.
LIGHT = stems("get give bring make put place do set go take come grab try add issue process send start submit turn")
LIGHT |= stems("prepare cook stick pop throw")
VERBS = READING | ACTING | LIGHT | {"use"}
BOOKING = stems("book reserve rent hire")
GETTING = BOOKING | stems("order buy purchase")
GENERIC = LIGHT | PROVIDING - NOTING
# A verb and its particle, which may stand apart, and the one word for them.
PHRASES = table(
    """call/off: cancel; take/off: remove; take/out: withdraw; get/rid: delete; put/aside set/aside: keep; tick/off
    check/off cross/off: complete; jot/down write/down note/down: add; draw/up: create; ring/up: order; roll/out:
    deploy; sign/up count/in: register; send/back take/back: return; give/back pay/back: refund; shut/down: close;
    pull/up bring/up: show; pick/up: collect; mail/out send/out: send; hand/over: assign; pay/off: pay; sell/off: sell;
    kick/off: start; throw/out throw/away toss/out write/off: discard; send/off: send; fit/in squeeze/in: book; hand/in:
    submit; take/down: remove; give/up: cancel; have/look take/look: look; put/hold: hold; shut/off: disable; cash/in:
    redeem; push/back: postpone; bring/forward: move; run/through talk/through walk/through: show"""
)
PHRASAL = {(stem(phrase.split("/")[0]), phrase.split("/")[1]): min(verb) for phrase, verb in PHRASES.items()}
SYNONYMS: dict[str, frozenset[str]] = {}
for group in map(stems, _lines("synonyms.txt")):
    SYNONYMS |= {word: group.union(SYNONYMS.get(word, ())) for word in group}

# A pattern for what opens an example in a description.
FOR_EXAMPLE = r"such as|e\.g\.|for example"

# What a parameter's name says about its value.
KINDS = table(
    """email: email mail; address: address; url: url link website uri; path: path file filename folder directory; date:
    date day deadline due birthday checkin checkout; time: time when datetime at; phone: phone mobile; id: id code sku
    reference ref number isbn symbol ticker key identifier postcode zip plate version; expression: expression formula
    equation; query: query question input prompt request search keyword q; text: text message body content note comment
    description reason summary task subject title feedback; place: city location place destination origin country town
    region station airport timezone; person: name person user guest customer recipient author artist assignee owner
    contact attendee student patient employee payee member passenger child driver donor therapist stylist instructor
    teacher tutor trainer doctor dentist barber; count: quantity count qty number num amount portions servings
    copies limit results"""
)
PLACES = KINDS["place"] | stems("room hall office")
QUALITIES = stems("flavour flavor filling topping colour color scent")
THINGS = stems("item product name dish title text query drink service")
ON_OR_OFF = stems("on enabled state power active")
QUANTITY = stems("quantity qty count portions servings copies")
# The word before a value says which parameter it is for.
ROLES = table(
    """from between since out: from origin source start departure sender old begin checkin pickup region donor supplier
    vendor merchant; to into until till many: to destination target end arrival recipient new checkout dropoff assignee;
    in at near: restaurant venue city location place country town region room timezone folder target to language repo
    colour color namespace environment project branch merchant shop store vendor; by: author artist director by due
    deadline factor divisor; with: attendee participant person contact with therapist stylist instructor teacher tutor
    trainer doctor dentist barber technician topping sauce; for: name recipient guest customer student patient
    people party size duration passenger; under below within up max: max maximum name; over above least: min minimum; on
    about regarding mention mentions mentioning: topic subject query title; called named titled: name title label;
    saying says that: message body text content; top first last next: limit max count; i'm am this: name customer
    guest"""
)
# Other words for an enum's value, or for a number's unit.
ALIASES = table(
    """usd: dollar buck $; eur: euro €; gbp: pound quid sterling £; jpy: yen ¥; krw: won ₩; inr: rupee; chf: franc; cny:
    yuan; en: english; fr: french; de: german; es: spanish; it: italian; ja: japanese; ko: korean; zh: chinese; pt:
    portuguese; km kilometers: kilometer kilometre km; m meters metres: meter metre m; mi: mile; kg kilograms: kilogram
    kilo kg; g grams: gram g; lb lbs: pound; ft: feet foot; cm centimetres centimeters: centimeter centimetre cm; mm
    millimetres: mm; width: wide; height: high tall; depth: deep; oz: ounce; c celsius metric: celsius centigrade c; f
    fahrenheit imperial: fahrenheit f; add + plus: plus sum add +; subtract - minus: minus subtract difference away;
    multiply * times: times multiply product *; divide /: divide / quotient; high: urgent; large: big; asc: ascending;
    desc: descending; guests people party passengers adults servings seats tickets players diners attendees: people
    person guest adult passenger us party group ticket seat; amount price budget bill cost: dollar euro pound yen won
    buck quid usd eur gbp $ € £ ¥; percent percentage rate tip discount brightness level: % percent; temperature
    celsius: degree; length: character long; child: kid children; kilos: kg; hours: hr hrs h; gigabytes gb: gb gig;
    weight: kg g lb; duration minutes: minute min; buy: purchase; vehicle: car van; production: prod; development: dev;
    on: start; off: stop; up: raise; down: lower; vegetable vegetarian: veggie; nonstop: direct; rating score: star
    rated; age: year old; outdoor: outside; takeaway takeout togo go: takeaway takeout togo take-away take-out to-go"""
)
CURRENCIES = words("usd eur gbp jpy krw inr chf cny cad aud nzd sek nok dkk pln mxn brl zar sgd hkd")
OPPOSITES = table(
    """public: private; private: public; outdoor: inside indoors; hot: cold iced; off: on; down: up; up: down; takeaway:
    eat dine"""
)
UNITS = CURRENCIES | words("yen won dollars euros km kg g m cm mm ml kcal minutes seconds hours percent c f")
MONEY = stems("dollar euro pound yen won")
PERIODS = stems("second minute hour day night week weekend month year")
MEASURES = PERIODS | MONEY | stems("o'clock pm am % $ € £ ¥")
OPERATORS = {"plus": "+", "minus": "-", "times": "*", "x": "*", "multiplied": "*", "divided": "/"}
OPERATORS |= {"over": "/", "power": "**", "squared": "** 2", "×": "*", "÷": "/", "^": "**"}
OPERATORS |= {sign: sign for sign in ("+", "-", "*", "/", "**", "(", ")")}
OPERATIONS = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "**": "power"}

# Each picks a record from a list: by which field, and from which end.
PRICE, SPEED, MERIT = stems("price cost fare total"), stems("duration minutes"), stems("rating score stars")
SUPERLATIVES = {"cheapest": (PRICE, 0), "priciest": (PRICE, -1), "dearest": (PRICE, -1), "best": (MERIT, -1)}
SUPERLATIVES |= {word: (frozenset(), end) for end, word in enumerate(("last", "first", "second", "third"), -1)}
SUPERLATIVES |= {"fastest": (SPEED, 0), "earliest": (stems("time departs departure date"), 0)}


@lru_cache(maxsize=20_000)
def name_words(name: str) -> tuple[str, ...]:
    """The words of snake_case, camelCase or prose."""
    return tuple(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z\d])(?=[A-Z])", " ", name).lower()))


def id_patterns(text: str) -> frozenset[str]:
    """ "ORD-1001" and "ord7" are both "ord#"."""
    return frozenset(f"{prefix}#" for prefix in re.findall(r"\b([a-z]{1,8})(?:[-_][a-z]*)?\d", text.lower()))


@lru_cache(maxsize=4096)
def content_stems(text: str) -> frozenset[str]:
    text = re.sub(r"\b(to|e)-(?=do|mail)", r"\1", text, flags=re.I)
    return frozenset(stem(word) for word in name_words(text) if word not in STOP and word != "s")


REPLIES = {
    "asks": "I need to know more.",
    "unsure_of": 'I did not follow "{words}".',
    "confirms": 'Shall I call {calls}? Say "yes" to go on.',
    "declined": "All right, I will leave it.",
    "no_request": "That did not sound like a request, so I changed nothing.",
    "yes_or_no": "Yes or no: {name}?",
    "which_tool": "Which one: {tools}?",
    "which_option": "Which {name}: {options}?",
    "which_value": "Which {name}?",
    "how_many": "How many?",
    "how_many_of": "How many {name}?",
    "adds": "What I did before still stands.",
    "greets": "Hello. What can I do for you?",
    "welcomes": "You are welcome.",
    "parts": "Goodbye.",
    "no_tools": "I am a stand-in, not an LLM, and I can only answer by using tools. "
    "Offer me one, or switch to a real model.",
    "cannot_follow": "I am a stand-in, not an LLM, and I could not match that to a tool.",
    "suggests": "Try: {examples}",
    "other_language": "I am a stand-in, not an LLM, and I read only English and Korean. "
    "For another language, use `python start.py --model NAME`.",
    "recalls": 'You said: "{words}"',
    "recalls_nothing": "You have said nothing before this.",
    "failed": "Sorry, that did not work: {facts}",
    "picked": "The {superlative} is {facts}",
    "quotes": "{facts}",
    "result": "The result is {facts}",
    "found": "I found {facts}",
    "shows": "Here you are: {facts}",
    "did": "Done: {facts}",
    "done": "Done.",
    "empty": "Nothing came back.",
    "no_skill": "I am a stand-in, not an LLM, and no skill's description fits that request.",
    "skills": "My skills are: {skills}.",
    "no_skills": "I have no skills.",
    "functions": "My functions are: {tools}.",
    "skill_not_loaded": "Not loaded: {problem}.",
}
