"""Names and codes of languages, as they head a corpus's columns."""

# One language a comma: its English name, ISO 639 codes, and what else it is often called.
_LANGUAGES = """
afrikaans af afr, albanian sq sqi shqip, amharic am amh, arabic ar ara arb العربية arabe arabisch árabe,
armenian hy hye, assamese as asm, azerbaijani az aze, basque eu eus euskara, belarusian be bel,
bengali bn ben bangla বাংলা, bosnian bs bos, breton br bre, bulgarian bg bul български, burmese my mya,
cantonese yue, catalan ca cat català, cebuano ceb, croatian hr hrv hrvatski, czech cs ces cze cz čeština,
chinese zh zho chi cmn cn mandarin 中文 汉语 chinois chinesisch chino, danish da dan dansk,
dutch nl nld dut nederlands, esperanto eo epo, estonian et est eesti, faroese fo fao,
english en eng anglais englisch inglés ingles inglês inglese engels английский 英文 英语 英語 영어,
filipino fil tl tgl tagalog, finnish fi fin suomi, galician gl glg galego, georgian ka,
french fr fra fre français francais französisch francés francês francese frans французский,
german de deu ger deutsch allemand alemán alemão tedesco duits немецкий, greek el ell ελληνικά,
gujarati gu guj, haitian ht, hausa ha hau, hebrew he heb עברית, hindi hi hin हिन्दी हिंदी,
hungarian hu hun magyar, icelandic is isl íslenska, igbo ig ibo, indonesian id ind indonesia,
irish ga gle gaeilge, italian it ita italiano italien italienisch, japanese ja jpn jp 日本語 japonais,
javanese jv jav, kannada kn kan ಕನ್ನಡ, kazakh kk kaz, khmer km khm, kinyarwanda rw, korean ko kor 한국어,
kurdish ku kur ckb kmr, kyrgyz ky kir, lao lo, latin la lat, latvian lv lav, lithuanian lt lit,
luganda lg, luxembourgish lb ltz, macedonian mk mkd, malagasy mg mlg, malay ms msa zsm,
malayalam ml mal മലയാളം, maltese mt mlt, maori mi mri, marathi mr mar मराठी, mongolian mn mon,
nepali ne nep npi, norwegian no nb nn nor nob nno norsk, odia or ori ory oriya, oromo om orm,
pashto ps pus, persian fa fas pes farsi فارسی, polish pl pol polski, punjabi pa pan,
portuguese pt por português portugues portugais, quechua qu, romanian ro ron rum română,
russian ru rus русский russe russisch ruso, sanskrit sa, serbian sr srp, shona sn sna, sindhi sd snd,
sinhala si, slovak sk slk, slovenian sl slv slovene, somali so som, swahili sw swa swh kiswahili,
spanish es spa español espanol espagnol spanisch espanhol spagnolo, swedish sv swe svenska,
tajik tg tgk, tamil ta tam தமிழ், tatar tt, telugu te tel తెలుగు, thai th tha ไทย, tibetan bo bod,
tigrinya ti, turkish tr tur türkçe, turkmen tk tuk, twi tw, ukrainian uk ukr українська,
urdu ur urd اردو, uyghur ug uig, uzbek uz uzb, vietnamese vi vie, welsh cy cym cymraeg, wolof wo wol,
xhosa xh xho, yiddish yi yid, yoruba yo yor, zulu zu zul
"""

LANGUAGE_OF = {word: entry.split()[0] for entry in _LANGUAGES.split(",") for word in entry.split()}
