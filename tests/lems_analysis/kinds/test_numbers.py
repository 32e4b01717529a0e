import pytest
from babel.numbers import format_compact_decimal, format_decimal

from lems_analysis.kinds import flag_errors
from lems_analysis.kinds.magnitudes import LANGUAGES
from lems_analysis.kinds.quantities import quantities
from lems_analysis.task import Task


def notes(source, output, reference=None, task=Task.TRANSLATION):
    spans = flag_errors([source], [output], [[reference]], task)
    return [span.note for span in spans if span.category == "numbers"]


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("这家公司去年赚了1亿2000万元。", "The company earned 120 million yuan last year."),
        ("全省今年新增了3到5万个岗位。", "The province added 30,000 to 50,000 jobs this year."),
        ("この町には約2万5千人が住んでいます。", "About 25,000 people live in this town."),
        ("그 영화는 1억 2천500만 달러를 벌었다.", "The film earned 125 million dollars."),
        ("The dam cost $2.4bn in the end.", "Der Damm kostete am Ende 2,4 Milliarden Dollar."),
        ("The dam cost 6 billion in the end.", "Al final la presa costó 6 mil millones."),
        ("The debt has now reached 3 trillion.", "Die Schulden liegen jetzt bei 3 Billionen."),
        ("The city has 14 lakh residents now.", "La ville compte désormais 1,4 million d’habitants."),
        ("The stadium holds 45,000 people.", "Стадион вмещает 45 тыс. человек."),
        ("The tower cost 5 million shillings.", "Mnara huo uligharimu shilingi milioni 5."),
        ("The town is 85 miles (137 km) away.", "Die Stadt ist 137 km entfernt."),
        ("The wall is 20 feet high at the gate.", "Die Mauer ist am Tor 6 Meter hoch."),
        ("It was 95°F in the shade all day.", "Il a fait 35 °C à l’ombre toute la journée."),
        ("The train leaves at 7:45 pm tonight.", "Le train part ce soir à 19 h 45."),
        ("The train leaves at 7.45pm tonight.", "Der Zug fährt heute um 19:45 Uhr."),
        ("Der Laden schließt heute um 18 Uhr.", "The shop closes at 6 today."),
        ("We met on March 14, 2019 in town.", "Wir trafen uns am 14.03.2019 in der Stadt."),
        ("We met on 2019-03-14 in town.", "Nous nous sommes vus en ville le 14 mars 2019."),
        ("会议于11月23日在北京举行了两天。", "The meeting was held in Beijing on November 23 for 2 days."),
        ("That was the music of the 1980s.", "Das war die Musik der 80er."),
        ("They waited for 45 minutes outside.", "Sie warteten draußen fünfundvierzig Minuten lang."),
        ("We bought 3 pears and twenty plums.", "Wir kauften drei Birnen und 20 Pflaumen."),
        ("The tank holds 2,500.125 litres.", "Nádrž pojme 2 500,125 litru."),
        ("The rate fell by 15% over the year.", "Oran yıl boyunca %15 düştü."),
        ("The fee is 1,234,567.89 in all.", "Die Gebühr beträgt insgesamt 1’234’567.89."),
        ("第1波新冠疫情让学校全部停课。", "The initial wave of COVID-19 closed all of the schools."),
        ("They have four million customers.", "他们现在一共有400万名顾客。"),
        ("この店での価格は１２，０００円です。", "The price in this shop is 12,000 yen."),
        ("今年の予算は全部で50万円です。", "This year's budget is half a million yen."),
        ("The board is 250 cm long.", "Das Brett ist 2,5 m lang."),
        ("It weighs 1,250 kg at 3 pm.", "Es wiegt um 15 Uhr 1,250 kg."),
        ("COVID-19 closed all of the schools.", "Corona hat alle Schulen geschlossen."),
    ],
)
def test_the_same_value_in_another_form_is_sound(source, output):
    assert notes(source, output) == []


@pytest.mark.parametrize(
    ("source", "output", "note"),
    [
        ("这座机场一共花了90亿元。", "The airport cost 90 billion yuan.", "90亿 became 90 billion"),
        (
            "The airport cost 9 billion euros.",
            "Der Flughafen kostete 9 Billionen Euro.",
            "9 billion became 9 Billionen",
        ),
        ("The airport cost 9 million euros.", "Der Flughafen kostete neulich 9 Euro.", "9 million became 9"),
        ("It sold 30 million copies in all.", "全部で30万部が売れました。", "30 million became 30万"),
        ("Give the child 7.5 mg each day.", "Donnez 75 mg par jour à l’enfant.", "7.5 became 75"),
        ("Give the child 7.5 mg each day.", "Donnez 5,7 mg par jour à l’enfant.", "7.5 became 5,7"),
        ("Give the child 0.25 mg each day.", "Donnez 25 mg par jour à l’enfant.", "0.25 became 25"),
        ("Give the child 1.25 mg each day.", "Donnez 125 mg par jour à l’enfant.", "1.25 became 125"),
        ("The farm has 4,000 sheep on it.", "Der Hof hat jetzt 4 Schafe.", "4,000 became 4"),
        ("The farm has 4 000 sheep on it.", "Der Hof hat jetzt 4 Schafe.", "4 000 became 4"),
        ("The farm has 12,500 sheep on it.", "Der Hof hat jetzt 12,5 Schafe.", "12,500 became 12,5"),
        ("The town is 85 miles from here.", "Die Stadt ist 58 km entfernt.", "85 became 58"),
        ("The train leaves at 7:45 pm tonight.", "Der Zug fährt heute um 17:45 Uhr.", "7 became 17"),
        ("The market has 8 tents for rent.", "Der Markt hat 10 Zelte zu vermieten.", "8 became 10"),
        (
            "Die Strecke ist 1.500 km lang und sehr steil.",
            "The route is 1.5 km long and very steep.",
            "1.500 became 1.5",
        ),
        ("Die Dosis beträgt jeden Tag 1,125 mg.", "The dose is 1125 mg every day.", "1,125 became 1125"),
        ("The board is 250 cm long.", "Das Brett ist 2,5 cm lang.", "250 became 2,5"),
        (
            "They have four million customers.",
            "他们现在一共有40万名顾客。",
            "40万 has another magnitude in the source",
        ),
        ("She was born there in 1984.", "Sie wurde dort 1948 geboren.", "1984 became 1948"),
        (
            "Take 1 tablet with a glass of water.",
            "Nehmen Sie 2 Tabletten mit einem Glas Wasser.",
            "1 became 2",
        ),
        ("They waited for 45 minutes outside.", "Sie warteten draußen minutenlang.", "45 is missing"),
    ],
)
def test_another_value_is_named(source, output, note):
    assert notes(source, output) == [note]


def test_what_a_reference_does_is_sound():
    source, output = "Call 911 if it gets any worse.", "Rufen Sie die 112 an, wenn es schlimmer wird."
    assert notes(source, output) == ["911 became 112"]
    assert notes(source, output, "Wählen Sie 112, falls es sich verschlimmert.") == []


def test_a_summary_may_drop_a_number_but_not_change_it():
    source, reference = "The fire on 14 May burnt 250 trees near the road.", "A fire burnt 250 trees."
    assert notes(source, "A fire burnt trees.", reference, Task.SUMMARY) == []
    assert notes(source, "A fire burnt 520 trees.", reference, Task.SUMMARY) == ["250 became 520"]


@pytest.mark.parametrize("language", sorted(LANGUAGES))
def test_numbers_are_read_as_cldr_writes_them(language):
    for value in (5_000, 25_000, 1_000_000, 2_500_000, 7_000_000_000, 3_000_000_000_000):
        for text in (
            format_decimal(value, locale=language),
            format_compact_decimal(value, format_type="long", locale=language, fraction_digits=2),
        ):
            assert all(value in number.values for number in quantities(text, language)), text
