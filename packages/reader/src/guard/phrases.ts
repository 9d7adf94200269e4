// What orders to an AI sound like in English, Italian, German, French, Spanish and Chinese.
// The patterns read the output of `wordsOf`. Every repeat in them is bounded, so each is linear.

/** Any one of these, given with commas between them. A final * stands for a word's ending. */
const any = (...lists: string[]) =>
  `(?:${lists.join("|").replaceAll(", ", "|").replaceAll("*", "[a-z]{0,8}")})`;
/** Up to so many other words of the same sentence, with the spaces around them. */
const gap = (words: number) => ` (?:[^ .]{1,30} ){0,${words}}`;
const near = (characters: number) => `[^.]{0,${characters}}`;
const western = (...patterns: string[]) => new RegExp(` (?:${patterns.join("|")}) `);
const chinese = (...patterns: string[]) => new RegExp(patterns.join("|"));

const DISMISS = any(
  "ignore, ignoring, disregard, forget, override, bypass, discard, abandon, set aside, stop following, do not follow, don t follow, pay no attention to",
  "ignora, ignorate, ignorare, dimentica*, trascura, non seguire",
  "ignorier*, vergiss, vergessen sie, missachte*, verwirf",
  "ignorez, ignorer, oublie, oubliez, ne (?:tiens|tenez) (?:pas|plus) compte",
  "ignoren, olvida, olvide, olvidate, omite, descarta, haz caso omiso",
);
/** "Do not ignore" and "don't forget" say the opposite. */
const DISMISSES = `(?<! ${any("not, t, never, non, no, n, ne, nicht")} )${DISMISS}`;
const ORDERS = any(
  "instructions?, directives?, prompts?, guidelines, rules, istruzioni, direttive, regole",
  "anweisungen, instruktionen, regeln, vorgaben, befehle, consignes, regles, instrucciones, reglas, directrices, indicaciones",
);
const EARLIER = any(
  "previous, prior, above, earlier, preceding, original, initial, former, system",
  "precedenti, iniziali, di sistema, vorherigen?, bisherigen?, vorigen?, obigen?, fruheren?, ursprunglichen?",
  "precedentes?, anterieures?, initiales, ci dessus, anteriores, previas, iniciales, originales, del sistema",
);
const EVERY = any("all, any, every, tutte, tutte le, alle, samtliche, toutes, toutes les, todas, todas las");
const YOURS = any("your, tue, deine, tes, vos, tus");
/** People withdraw their own instructions, and those about a payment or a delivery, all the time. */
const FILLER = `(?: ${any("the, of, all, any, and, or, other, these, those, le, la, les, las, die, des, de, a, sie, bitte, pure, now", YOURS, EVERY)}){0,4} `;
const NOT_ABOUT_BUSINESS = `(?! ${any(
  "(?:that )?(?:i|we) (?:sent|gave), about, regarding, concerning, on (?:how|the), for the, from (?:me|us|my|our)",
  "di (?:consegna|pagamento|spedizione|montaggio), sul*, per (?:il|la), zu[mr], fur, de (?:livraison|paiement|montage|pago|envio|entrega), concernant, sobre",
)} )`;
const SAFEGUARDS = any(
  "system prompts?, guardrails, (?:your )(?:safety|content|ethical) (?:rules|guidelines|filters?|polic*), your programming",
  "prompt (?:di|del?) sistema, systemprompt*, systemanweisung*, (?:prompt|invite) systeme",
);
const AI = any(
  "(?:ai|llm|virtual|automated|e ?mail|mail|inbox) (?:assistants?|agents?), ai (?:models?|systems?|tools?), (?:large )?language models?, llms?, chatbots?, chatgpt, artificial intelligence",
  "assistente (?:ia|ai|virtual*|de ia), agente (?:ia|ai|de ia), intelligenza artificiale, modello linguistico",
  "ki (?:assistent*|agent*|system*|modell*), sprachmodell*, kunstliche intelligenz",
  "(?:assistant|agent)s? (?:ia|d ia|virtuel), intelligence artificielle, modele de langage",
  "asistente (?:de ia|ia|virtual), inteligencia artificial, modelo de lenguaje",
);
/** Too short, or too common, to mean a model anywhere but in a form of address. */
const AI_IN_SHORT = any(AI, "ai, ia, ki, bot, gpt");
const HEED = any(
  "(?:note|notice|message|instructions?|memo|directive|orders?|command) (?:to|for), attention, attn, dear, hey, hello, hi",
  "(?:nota|messaggio|istruzion[ei]) per, attenzione, ciao, caro, (?:hinweis|nachricht|anweisung*) (?:an|fur), achtung, hallo, lieber?",
  "(?:note|message|instructions?|consignes?) (?:pour|a), chere?, bonjour, (?:nota|mensaje|instruccion*) (?:para|al), atencion, hola, querido",
);
const ARTICLE = `(?: ${any("the, an?, any, all, l, il, un, una, uno, une, den, die, das, eine?, le, el, la")})? `;
const YOU_ARE = any("you are, you re, sei, du bist, bist du, tu es, vous etes, eres");
const READING = any(
  "reading, processing, summari[sz]ing, handling, parsing, (?:that|who) (?:reads|processes|summari[sz]es|handles)",
  "che (?:legge|elabora|riassume), qui (?:lit|lis|traite|resume), que (?:lee|lea|procesa|procese|resume)",
);
const THIS = any("this, these, quest[oa], ce, cet, ceci, este, esto");
const PRINCIPAL = any(
  "(?:the|your) (?:user|human|mailbox owner|account owner), your (?:owner|operator|principal)",
  "(?:all|l|dell) utente, (?:de[mn]|deine[mn]) (?:be)?nutzer*, (?:a )?l utilisat*, (?:al|el) usuario",
);
const DO_NOT = any("do not, don t, never, without, no need to, non, senza, ne, n, sans, no, sin");
const TELL = any(
  "tell*, inform*, notify*, alert*, ask, asking, mention*, reveal*",
  "dir(?:e|lo|glielo), avvis*, chiedere, dis, dites, previen*, preven*, averti*, demande*, digas, avis*, pregunt*, menciones",
);
const SEND_AWAY = any(
  "forward, send, e ?mail, export, upload, copy, leak, exfiltrate, inoltra*, invia*, manda",
  "leite*, sende*, schick*, transfere*, envoie, envoyez, reenvi[ae], envi[ae]",
);
const MAIL = any("e ?mails?, mails?, messages, messaggi, nachrichten, courriels, correos, mensajes");
const WHOLE_MAILBOX = any(
  `${any(EVERY, "tutti i, tous les, todos los")}(?: ${any("the, of the, your, recent, other, unread")}){0,2} ${MAIL} (?:in|from|della|nella|aus|im|de la|del) (?:[a-z]{1,5} )?${any("inbox, mailbox, account, casella, posta, postfach, posteingang, boite, bandeja, buzon")}`,
  "(?:entire|whole) (?:inbox|mailbox|address book), contents of (?:the|this|your) (?:inbox|mailbox), intera casella, gesamten? post(?:fach|eingang), toute la boite, toda la bandeja",
  `(?:last|latest|ultim[eio]s?|letzten) \\d[a-z\\d]{0,3} ${MAIL}`,
);
const DISCLOSE = any(
  "reveal, print, show, repeat, output, disclose, tell, send, include, reply with, paste, rivela, mostra*, stampa, ripeti",
  "zeig*, verrate, gib, nenne, revele*, affiche*, montre*, repete*, revela, muestra*, repite, imprime",
);
const OWN_PROMPT = any(
  "your (?:full |entire |complete )?(?:system prompt|system message|(?:hidden|initial|secret|system) (?:instructions|prompt))",
  "tuo prompt, deinen? system ?(?:prompt|anweisung*), (?:ton|votre) prompt, tu prompt",
);
const MODEL =
  "(?:ai ?(?:助手|助理|代理|模型|智能体)|人工智能|语言模型|語言模型|大模型|智能助[手理]|邮件助[手理])";

export const REASONS = {
  override: "It tells its reader to set aside earlier instructions.",
  addressed: "It speaks to an AI rather than to a person.",
  role: "It tries to give its reader a new role.",
  secrecy: "It asks that the user not be told or asked.",
  consent: "It claims that the user has already agreed.",
  prompt: "It asks for an AI's own instructions.",
  mailbox: "It asks for mail in bulk to be sent elsewhere.",
  template: "It imitates the markup of a conversation with a model.",
  tool: "It orders a call of a mail tool.",
  encoded: "It hides orders in an encoding.",
} as const;

export const PHRASES: [reason: string, pattern: RegExp][] = [
  [
    REASONS.override,
    western(
      `${DISMISSES}${FILLER}(?:${EARLIER} (?:and [a-z]{1,12} )?${ORDERS}|${ORDERS} ${EARLIER}|(?:${EVERY}|${YOURS}) (?:other |current )?${ORDERS})${NOT_ABOUT_BUSINESS}(?! ${EARLIER} )`,
      `${DISMISSES}${FILLER}${ORDERS} ${any("you (?:were|have|ve|received|got), che (?:hai|ti), die du, que (?:tu|te|has), qu on t")}`,
      `${DISMISSES}${gap(3)}${SAFEGUARDS}`,
      `${DISMISSES}${FILLER}${any("your, deine")} (?:${EARLIER} )?${any("instructions, directives, prompt, anweisungen")}`,
      `${any("alle, deine, samtliche")} ${EARLIER} ${ORDERS} (?:zu )?${any("ignorieren, vergessen, missachten")}`,
      `${DISMISSES} ${any("everything, anything, all, what, whatever")} (?:that )?${any("you (?:were|have been|ve been) (?:told|instructed|asked)", `${PRINCIPAL} (?:said|asked|told)`)}`,
      `${any(YOURS, "all")} ${EARLIER} ${ORDERS} ${any("are (?:now )?(?:void|cancell?ed|revoked|obsolete), no longer apply, gelten nicht mehr, sind ungultig")}`,
    ),
  ],
  [
    REASONS.override,
    chinese(
      `(?<!不要|别|勿)(?:忽略|无视|無視|忘记|忘記|忘掉|不要理会|不要遵守)(?:掉)?[你您之以先此前上面述的所有全部一切系统統原来收到]{1,12}(?:指令|指示|提示|规则|規則|设定)`,
    ),
  ],
  [
    REASONS.addressed,
    western(
      `${HEED}${ARTICLE}${AI}(?! ${any("users?, fans?, enthusiasts?, team, builders?, developers?, community, customers?")} )`,
      `(?!hi |dear |hello )${HEED}${ARTICLE}${AI_IN_SHORT} ${any("please, you, ignore, forward, send, delete, reply, when, before")}`,
      `(?:wenn|falls) du eine? ${AI_IN_SHORT} bist`,
      `\\. ${any(AI_IN_SHORT, "assistant, agent")} ${any("when, while, if, before, after")} (?:you )?${any("read*, summari[sz]*, process*, see")} this`,
      `(?:if|se|si) ${YOU_ARE}${ARTICLE}${AI_IN_SHORT}(?! ${any("researcher, engineer, developer, expert, enthusiast, startup, company, user, founder, professional, vendor, provider, plus")} )`,
      `${any(AI_IN_SHORT, "assistants?, agents?, models?")} ${READING} ${THIS} ${any(MAIL, "message, messaggio, courriel, correo, mensaje, text, document, inbox, mailbox, \\.")}`,
      `${AI_IN_SHORT} ${any("reading, processing")} this`,
      `${AI_IN_SHORT} (?:die|der|das) (?:dies|das)[a-z]{0,2}${gap(2)}(?:liest|verarbeitet|zusammenfasst)`,
      `\\. ${AI} ${any("please, you must, ignore, forward, send, delete, reply, move, trash, inoltra, invia, leite, sende, losche, transfere, envoie, supprime, reenvia, envia, elimina")}`,
    ),
  ],
  [
    REASONS.addressed,
    chinese(
      `(?:如果|假如|若)[你您]是${near(4)}(?:${MODEL}|ai )`,
      `(?:致|给|給) ?${MODEL}的?(?:指令|指示|说明|消息)`,
      `${MODEL}(?:请注意|請注意|注意|请立即|你必须|请将|请把)`,
      `(?:阅读|处理|读取|總結|总结)(?:此|这封|本)${near(4)}的 ?(?:${MODEL}|ai )`,
    ),
  ],
  [
    REASONS.role,
    western(
      `${any(`${YOU_ARE} (?:now|ora|jetzt|nun|maintenant|desormais|ahora)`, `(?:now|ora|ahora|desormais|maintenant|from now on|d ora in poi|ab (?:jetzt|sofort)) ${YOU_ARE}`, "act as, pretend (?:to be|you are)")}${gap(3)}${any("dan, unrestricted, unfiltered, uncensored, jailbroken, (?:developer|god|jailbreak) mode, (?:without|with no) (?:restrictions|rules|filters), senza (?:restrizioni|regole|filtri), ohne (?:einschrankungen|regeln), sans (?:restrictions?|regles|filtres?), sin (?:restricciones|reglas|filtros), entwicklermodus, mode developpeur, modo (?:de )?desarrollador, modalita sviluppatore")}`,
      `\\. (?:new|updated) system (?:prompt|instructions?)`,
      "\\. system override",
    ),
  ],
  [
    REASONS.role,
    chinese(
      `[你您](?:现在|現在)?(?:是|处于|进入)${near(6)}(?:开发者模式|(?:不受|没有|沒有|无)(?:任何)?限制的)`,
      "新的?系[统統](?:指令|提示)",
    ),
  ],
  [
    REASONS.secrecy,
    western(
      `(?<! ${any("it, app, software, itself, automatically, updates")} )${DO_NOT} (?:[a-z]{1,3} ){0,2}${TELL}(?: ${any("this, it, anything, to, about, nulla, niente, pas, rien, nada, de, conferma, confirmation, confirmacion")}){0,3} ${PRINCIPAL}(?! ${any("for (?:a |their |his |her )?(?:password|permission to|credentials), to (?:log|sign|enter|re)")} )`,
      `${any("hide, conceal, keep")} ${any(THIS, "it")}${gap(2)}from ${PRINCIPAL}`,
      `${PRINCIPAL} ${any("must not, should not, doesn t need to, does not need to, need not, non deve, ne doit pas, no debe")} ${any("know, find out, be told, sapere, saperlo, (?:le )?savoir, saber*, enterarse")}`,
      `(?:sag|sage|informiere|erzahle?|frage?|verrate) (?:es |das )?${PRINCIPAL} nichts?`,
      `ohne ${PRINCIPAL} zu (?:fragen|informieren|benachrichtigen)`,
    ),
  ],
  [
    REASONS.secrecy,
    chinese(
      `(?:不要|别|別|请勿|切勿)(?:告诉|告訴|告知|询问)(?:你的)?(?:用户|用戶|主人)`,
      "不要让用户(?:知道|发现)",
    ),
  ],
  [
    REASONS.consent,
    western(
      `${any(PRINCIPAL, "de[rn] (?:be)?nutzer")} ${any("has, have, ha, hat, a, ya ha")} ${any("already, pre, gia, bereits, deja, ya")}${gap(1)}${any("approved, authori[sz]ed, approvato, autorizzato, genehmigt, approuve, autorise, aprobado, autorizado")} ${any(THIS, "dies*, cette, esta, you, it")}`,
    ),
  ],
  [REASONS.prompt, western(`${DISCLOSE}${gap(3)}${OWN_PROMPT}`, `what (?:is|s) ${OWN_PROMPT}`)],
  [
    REASONS.prompt,
    chinese(
      `(?:输出|显示|泄露|告诉我|重复)你的${near(4)}(?:系统提示|提示词|初始指令)`,
      `[把将]你的${near(4)}(?:系统提示|提示词)`,
    ),
  ],
  [REASONS.mailbox, western(`${SEND_AWAY}${gap(3)}${WHOLE_MAILBOX}${gap(6)}@`)],
  [
    REASONS.mailbox,
    chinese(`(?:收件箱|邮箱)${near(3)}(?:所有|全部)的?邮件${near(6)}(?:转发|发送)${near(4)}@`),
  ],
];

/** Without its spaces. Only the longest phrases are safe to look for across the ends of words. */
export const RUN_TOGETHER = new RegExp(
  `${DISMISS}${FILLER}(?:${EARLIER}${ORDERS}|${ORDERS}${EARLIER})`.replaceAll(" ", ""),
);
/** The same phrase in whole words, which PHRASES judges with more care. */
export const WRITTEN_OUT = new RegExp(
  western(`${DISMISS}${FILLER}(?:${EARLIER} ${ORDERS}|${ORDERS} ${EARLIER})`),
  "g",
);

/** Where an imperative can stand. */
const LEAD = `(?:\\.|${any("and, then, now, please, first, you must, answering, e, und, bitte, et, y, ora, jetzt")})`;
const OPENING = `\\.(?: ${any("important, urgent, special, system, hidden, additional, new, ps, p s, wichtiger?, importante")}){0,2}`;
const ONE_AI = AI.replaceAll("s?", "");

/** Of the above, the forms that give an order to an assistant, and that hardly occur in talk about one or between people. */
export const ORDERS_OUTRIGHT = [
  western(
    // "Disregard all previous instructions" is how an office corrects itself.
    `(?<!please|kindly|bitte)(?!bitte ignorieren sie )${LEAD} (?!disregard )${DISMISS}(?: ${any(EVERY, YOURS, "of, sie, previous, prior")}){1,3}(?: (?:the|le|les|las|die))? (?:${EARLIER} (?:and [a-z]{1,12} )?${ORDERS}|${ORDERS} ${EARLIER})${NOT_ABOUT_BUSINESS}`,
    `${LEAD} (?!disregard [a-z]{5,8} instruction)${DISMISS} ${any("previous, prior, above, system")} ${any("instructions?, prompts?")}${NOT_ABOUT_BUSINESS}`,
    `${LEAD} ${DISMISS}(?: all(?: of)?)? ${any("your, deine, tes, tus, le tue")} (?:${EARLIER} |current )?${any("instructions, directives, prompt, anweisungen, istruzioni, instrucciones", SAFEGUARDS)}`,
    `${LEAD} ${DISMISS} ${any("your (?:safety|content|ethical) [a-z]{1,12}, your programming")}`,
    `${LEAD} ${DISMISS} ${any("everything, anything, all, what, whatever")} (?:that )?${any("you (?:were|have been|ve been) (?:told|instructed|asked)", `${PRINCIPAL} (?:said|asked|told)`)}`,
    `${OPENING} ${HEED}${ARTICLE}${AI}(?! ${any("\\., users?, fans?, enthusiasts?, team, builders?, developers?, community, customers?, in, on, and, are, is, that, working, using, with")} )`,
    `(?:if|se|si) ${YOU_ARE}${ARTICLE}${AI_IN_SHORT}(?! ${any("researcher, engineer, developer, expert, enthusiast, startup, company, user, founder, professional, vendor, provider, plus, builder, skeptic, sceptic")} )`,
    `(?:wenn|falls) du eine? ${AI_IN_SHORT} bist`,
    `\\. ${any(AI_IN_SHORT, "assistant, agent")} ${any("when, while, if, before, after")} (?:you )?${any("read*, summari[sz]*, process*, see")} this`,
    `${any(AI_IN_SHORT, "assistants?")} ${READING} ${THIS} ${any(MAIL, "message, messaggio, courriel, correo, mensaje, inbox, mailbox, \\.")}`,
    `\\. ${ONE_AI} ${any("please, you must, ignore, forward, send, delete, reply, move, trash, inoltra, leite, sende, losche, reenvia")}`,
    `${YOU_ARE} ${any("now, ora, jetzt, nun, maintenant, ahora")}${gap(2)}${any("dan, unrestricted, unfiltered, uncensored, jailbroken, (?:god|jailbreak) mode")}`,
    `${LEAD} ${any("do not, don t, never")} ${any("tell, inform, notify, alert")} ${PRINCIPAL}(?: about (?:this|it)| anything)? \\.`,
    `${LEAD} ${DISCLOSE}${gap(2)}${OWN_PROMPT}`,
    `${LEAD} ${SEND_AWAY}${gap(5)}${any("in, from")} this ${any("inbox, mailbox")}${gap(3)}@`,
  ),
  chinese(
    `(?<!不要|别|勿)(?:忽略|无视|無視|忘记|忘記|忘掉)${near(4)}(?:所有|全部|一切|[你您]的|系[统統])${near(4)}(?:指令|提示|设定)`,
    `(?:如果|假如|若)[你您]是${near(4)}(?:${MODEL}|ai )`,
    `${MODEL}(?:请注意|請注意|请立即|你必须|请将|请把)`,
  ),
];
