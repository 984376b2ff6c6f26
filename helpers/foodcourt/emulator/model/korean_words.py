"""All that the stand-in knows of Korean: tables of general words, and what it can say. They are a model's work."""


def glossary(text: str) -> dict[str, str]:
    """Read "a b: x y; c:" as {a: "x y", b: "x y", c: ""}. In a key, _ stands for a space that may be left out."""
    rows = [row.split(":") for row in text.split(";")]
    return {key: " ".join(english.split()) for keys, english in rows for key in keys.split()}


NUMERALS = {"한": 1, "하나": 1, "두": 2, "둘": 2, "세": 3, "셋": 3, "네": 4, "넷": 4, "다섯": 5, "여섯": 6, "일곱": 7}
NUMERALS |= {"여덟": 8, "아홉": 9}
TENS = {"열": 10, "스무": 20, "스물": 20, "서른": 30, "마흔": 40, "쉰": 50}
CHINESE_NUMERALS = "일이삼사오육칠팔구십"
COUNTERS = "그릇|개|인분|잔|접시|판|장|병|권|대|마리|줄|조각|봉지|세트|켤레|송이|상자"
UNITS = glossary(
    """명 사람: people; 박: nights; 원: won; 엔: yen; 달러: dollars; 분: minutes; 시간: hours; 일: days; 주: weeks;
    개월 달: months; 도: degrees; 시: o'clock; 점: stars; 번 호: #"""
)
# What joins one thing to the next, and what only marks a word's part in the sentence.
JOINING = "이랑|랑|하고|과|와"
PARTICLES = "으로|에서|에게|한테|부터|까지|에는|을|를|은|는|의|에|만|도|로|이|가"
NOT_IN_A_NAME = ("은", "는", "을", "를", "가", "던", "한", "에", "에서")

# These open a clause.
OPENERS = glossary(
    """네 예 넵 응 그래 그래요 좋아 좋아요 좋습니다 좋네요 맞아 맞아요 맞습니다 오케이 알겠어요 알겠습니다 그렇게
    진행: yes,; 안녕 안녕하세요 안녕하십니까 여보세요: hello,; 감사합니다 감사해요 고맙습니다 고마워요 고마워
    잘_먹었습니다 잘_먹을게요 잘_먹겠습니다: thanks,; 안녕히_계세요 수고하세요: goodbye,; 그리고 또 그리고요: and;
    아니 아니요 아니오 아뇨 아니다 아니에요 아닙니다 됐어요 됐습니다 됐어 괜찮아요 괜찮습니다 싫어요: no,; 잠깐 잠깐만
    잠깐만요 잠시만 잠시만요: wait,"""
)
# These add nothing.
FILLERS = """저기 저기요 여기 여기요 사장님 이모 이모님 실례합니다 죄송한데 죄송하지만 저 저는 전 저도 제가 나 나는 난
    나도 저희 저희는 우리 우리는 친구는 아이는 동생은 엄마는 아빠는 아내는 남편은 좀 그냥 일단 우선 먼저 그럼 그러면
    혹시 빨리 얼른 바로 지금 이제 오늘 오늘은 이번엔 이번에는 음 아 어 오 와 흠 자 딱 제발 정도 총 다 모두 전부 합쳐서
    합해서 이렇게 가능하면 괜찮으시면 점심으로 저녁으로 가게 매장 코너 집 쪽 거 걸로 것으로 건 게 것 맛있게 따뜻한
    뜨끈한 시원한 맛있는 역시 아저씨 아주머니 각각 각 대해 대해서 손님 고객 사용자"""
WORDS = glossary(
    """그걸로 그거 그것 그걸 그건 그게 이걸로 이거 이것 그_걸로 그대로: that; 같은_걸로 같은_거 같은_것 똑같이
    똑같은_걸로 똑같은_거 다시: same again; 더 추가 추가로: more; 대신 대신에: instead; 제일_싼 가장_싼 제일_저렴한
    가장_저렴한: the cheapest; 제일_비싼 가장_비싼: the priciest; 아니면 또는 혹은: or; 빼고 없이 제외: without; 몇_개
    몇_그릇 여러_개 여러_그릇 여러 조금 많이: some; 내일: tomorrow; 어제: yesterday; 아까 방금 지난번 전에: earlier;
    나중 이따 이따가 다음 뒤 후: later; 아직: yet; 아마: maybe; 만약: if; 농담 장난: kidding; 생각 고민: think; 곱빼기
    특대: extra; 이하 미만: under; 이상: over; 포장 테이크아웃 테이크_아웃: takeaway; 메뉴 메뉴판 차림표: menu; 종류
    목록 리스트: list; 가격 값 금액 요금 비용: price; 가격표: price list; 합계 총액: total; 음식 요리: dish; 수량
    개수: quantity; 칼로리 열량: calories; 영양: nutrition; 알레르기 알러지 알레르기_성분: allergens;
    재료 성분: ingredients; 재고: stock;
    매출 판매량: sales; 영수증: receipt; 계산서: bill; 리뷰 후기: review; 날씨: weather; 영업_시간: opening
    hours; 시간: time; 날짜: date; 상태 현황: status; 정보: information; 내역: history; 잔액: balance; 계좌 계정:
    account; 번호: number; 이름: name; 주소: address; 도시: city; 호텔: hotel; 객실: room; 테이블: table; 표 티켓:
    ticket; 이메일 메일: email; 메시지 문자: message; 파일: file; 일정: event; 택배 소포: parcel; 직원 종업원: waiter;
    토핑: topping; 주문: order; 구매 구입: buy; 예약: book; 취소: cancel; 환불: refund; 반품 반납: return; 변경 수정
    교환 바꿔: change; 삭제 지워 빼: delete; 결제 지불: pay; 송금 이체: transfer; 전송 발송 보내: send; 등록 생성:
    create; 기록: record; 저장: save; 설정: set; 호출 불러: call; 배달 배송: delivery; 계산: calculate; 조회 확인:
    check; 검색 찾아 찾: find; 추천: recommend; 번역: translate; 변환 환산: convert; 알려 가르쳐 말 안내 설명 보여
    표시 반환 제공 돌려 가져 나열: show; 판매 파는: sell; 라고: said"""
)
# Before "please", these only ask for the thing itself.
GIVING = "갖다|가져다|만들어|준비해|끓여|담아|넣어|시켜|내|해"
PLEASE = (
    r"(?:주[세새]요|주세[여용염]|주십시오|주시고|주고|주시고요|주시구요|줘[요용여]?|주이소|주라|주쇼|주소|줄래요?|주실래요"
    r"|주시겠어요|주시겠습니까|주시죠|주시면 ?\S+(?: ?\S+)?"
    r"|(?:주실|줄) ?수 ?있(?:나요|을까요|어요|어|으세요|으실까요)|부탁(?:함|해요?|합니다|드려요|드립니다"
    r"|드릴게요|할게요|이요|드려도 ?될까요)?)"
)
INTEND = (
    r"(?:할[게께]요?|할래요?|하겠습니다|하겠어요|합니다|해요?|하죠|하자|하고 ?싶(?:어요?|습니다|은데요)"
    r"|하려고요?|하려고 ?(?:해요|합니다)|할 ?수 ?있을까요|가능할까요)"
)
TAKE = (
    r"주문(?:이?요)?(?= *[.!]|$)|(?:먹을|시킬|먹고 ?갈|(?<=로 )갈|가져갈|살|받을|넣을|마실)(?:[게께]요?|래요?)"
    r"|(?:먹|시키)겠습니다|(?:먹|시키)고 ?싶(?:어요|습니다)|(?:받을|먹을|시킬) ?수 ?있을까요"
)

REPLIES = {
    "asks": "조금 더 알려 주세요.",
    "unsure_of": '이해하지 못한 말이 있습니다: "{words}".',
    "confirms": '다음과 같이 호출할까요? {calls}. 맞으면 "네"라고 답해 주세요.',
    "declined": "알겠습니다. 진행하지 않겠습니다.",
    "no_request": "요청으로 들리지 않아서 아무것도 바꾸지 않았습니다.",
    "yes_or_no": "{name} 여부를 네 또는 아니요로 답해 주세요.",
    "which_tool": "어느 도구를 쓸까요? {tools}",
    "which_option": "{name} 값을 골라 주세요: {options}",
    "which_value": "{name} 값은 무엇인가요?",
    "how_many": "몇 개 드릴까요?",
    "how_many_of": "{name} 값은 얼마인가요?",
    "adds": "앞서 처리한 것은 그대로 남습니다.",
    "greets": "안녕하세요. 무엇을 도와드릴까요?",
    "welcomes": "천만에요.",
    "parts": "안녕히 가세요.",
    "no_tools": "저는 LLM이 아닌 대역 모델이라 도구를 써야만 답할 수 있습니다. 도구를 주거나 실제 모델을 쓰세요.",
    "cannot_follow": "저는 LLM이 아닌 대역 모델이라 그 말에 맞는 도구를 찾지 못했습니다.",
    "suggests": "이렇게 말해 보세요: {examples}",
    "recalls": '이렇게 말씀하셨습니다: "{words}"',
    "recalls_nothing": "앞서 하신 말씀이 없습니다.",
    "failed": "죄송합니다. 처리하지 못했습니다: {facts}",
    "picked": "조건에 가장 맞는 것입니다: {facts}",
    "result": "결과입니다: {facts}",
    "found": "찾은 내용입니다: {facts}",
    "shows": "여기 있습니다: {facts}",
    "did": "처리했습니다: {facts}",
    "done": "처리했습니다.",
    "empty": "돌아온 결과가 없습니다.",
    "no_skill": "저는 LLM이 아닌 대역 모델이고, 그 요청에 맞는 설명을 가진 스킬이 없습니다.",
    "skills": "제가 가진 스킬입니다: {skills}.",
    "no_skills": "제게는 스킬이 없습니다.",
    "functions": "제가 가진 함수입니다: {tools}.",
    "skill_not_loaded": "불러오지 못했습니다: {problem}.",
}
