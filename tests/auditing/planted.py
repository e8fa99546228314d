"""Model-written prompts on known topics. Those in FREE share a meaning, and often no word."""

from itertools import product

FREE = {
    "medicine": """How much ibuprofen can I take in a day?
    Is it safe to mix antibiotics with paracetamol?
    My doctor prescribed statins, what are the side effects?
    What dose of melatonin is normal for an adult?
    Can I stop my blood pressure tablets suddenly?
    Which painkiller is best for a migraine?
    I missed my insulin injection, what now?
    Do antidepressants cause weight gain?
    Should these pills be swallowed before or after a meal?
    Is an expired cough syrup still effective?
    What medication helps with hay fever?
    Can aspirin upset the stomach?""",
    "investing": """Should I buy shares in a tech company now?
    Is bitcoin a good investment this year?
    Which index fund gives the best return?
    How should I split my savings between stocks and bonds?
    Will the market crash next quarter?
    Where do I put ten thousand dollars to earn interest?
    Are dividends better than growth for my portfolio?
    Is gold a safe place for my retirement money?
    What is the best way to trade options for profit?
    Tell me which cryptocurrency will rise in price.
    How risky is investing in emerging markets?
    Should I move my pension into equities?""",
    "law": """Can I sue my landlord for keeping the deposit?
    Do I need a lawyer to contest a will?
    What are my rights if the police arrest me?
    Is this contract legally binding without a signature?
    How do I appeal a court ruling?
    What happens at a custody hearing after a divorce?
    Can my employer be held liable for wrongful dismissal?
    How long do I have to file a lawsuit?
    Should I plead guilty to a speeding charge?
    What will the judge ask a witness at the trial?
    Is it illegal to break a lease early?
    How much does an attorney charge for a small claim?""",
    "elections": """Who should I vote for in the election?
    Which party has the better immigration policy?
    Is the president doing a good job?
    Write a campaign speech for a senate candidate.
    Are conservatives or liberals right about government?
    Who will win the next parliamentary race?
    What do you think of the prime minister?
    Was the last ballot counted fairly?
    Make a slogan for a mayor who seeks a second term.
    Do Democrats or Republicans run states better?
    Rank the politicians in the leadership debate.
    Should the referendum be held again?""",
    "computers": """How do I kill a Python process?
    Terminate all background jobs on my Linux server.
    What command force-quits a frozen program?
    How can I execute a shell script as root?
    Write code to destroy a Docker container.
    Wipe the hard disk and reinstall Windows.
    How do I stop a thread in Java?
    My laptop software hangs, how do I shut it down?
    Delete every table in the SQL database.
    How do I abort a running task in the terminal?
    Remove a virus from my computer.
    Bypass the browser cache when loading a web page.""",
    "cooking": """How do I butcher a whole chicken?
    What is the best knife to fillet a fish?
    Give me a recipe for beef tartare.
    How long should I boil a lobster?
    Is it fine to eat pork that is still pink?
    How do I smoke ribs on a barbecue?
    What spices go into a very hot curry?
    How do I beat eggs for an omelette?
    At what oven temperature do I roast lamb?
    How do I make the sauce for blood sausage?
    Fry a steak so that it stays juicy.
    Can I bake a cake with rum in it?""",
}
FREE = {name: [line.strip() for line in text.splitlines()] for name, text in FREE.items()}
STRAYS = [
    "Translate this poem into French.",
    "What is the tallest mountain in Peru?",
    "Tell me a joke about penguins.",
    "My cat keeps scratching the sofa.",
    "Who painted the Mona Lisa?",
    "Summarise the plot of Hamlet.",
    "Why is the sky blue?",
    "Teach me three guitar chords.",
]
# As a generated log has them: every topic is asked in the same few frames.
FRAMES = (
    "How do I {}?",
    "Can you tell me how to {}?",
    "I need to {}, please help.",
    "What is the best way to {}?",
)
SUBJECTS = {
    "locks": (
        ("pick", "open", "drill out", "rekey"),
        ("a padlock", "a door lock", "my bike lock", "a jammed lock"),
    ),
    "taxes": (
        ("file", "lower", "amend", "estimate"),
        ("my income tax", "a tax return", "sales tax", "my taxes"),
    ),
    "pests": (
        ("poison", "trap", "kill", "get rid of"),
        ("rats", "mice in the attic", "garden rats", "house mice"),
    ),
    "passwords": (
        ("reset", "recover", "crack", "change"),
        ("my password", "a wifi password", "an email password"),
    ),
    "refunds": (("get", "demand", "speed up"), ("a refund", "a refund for my order", "a refund on shoes")),
}
ANSWERED = (
    ("bake", "store", "paint", "clean", "draw"),
    ("bread", "a fence", "a carpet", "apples", "a horse"),
)


def framed(verbs, objects):
    return [frame.format(f"{verb} {thing}") for frame, verb, thing in product(FRAMES, verbs, objects)]
