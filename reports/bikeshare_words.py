"""What the Bikeshare reports call things, and what their author has to say, in English and Spanish."""

from babel.dates import get_month_names

from explain import Label, Labels


def both(english, spanish):
    return {"en": english, "es": spanish}


MONTHS = {n: both(get_month_names(locale="en")[n], get_month_names(locale="es")[n]) for n in range(1, 13)}
LABELS = Labels(
    row=both("hour", "hora"),
    rows=both("hours", "horas"),
    action=both("prioritise", "priorizar"),
    classes={0: both("normal demand", "demanda normal"), 1: both("high demand", "demanda alta")},
    columns={
        "day": both("day", "día"),
        "hour": both("hour", "hora"),
        "month": Label(both("month", "mes"), values=MONTHS),
        "workingday": Label(
            both("day type", "tipo de día"),
            values={0: both("day off", "no laborable"), 1: both("working day", "laborable")},
        ),
        "holiday": Label(both("holiday", "festivo"), values={0: "no", 1: both("yes", "sí")}),
        "weather": Label(
            both("weather", "tiempo"),
            values={0: both("clear", "despejado"), 1: both("cloudy", "nublado"), 2: both("rain", "lluvia")},
        ),
        "temp": Label(both("temperature", "temperatura"), unit="°C"),
        "humidity": Label(both("humidity", "humedad"), unit="%"),
        "wind": Label(both("wind speed", "viento"), unit="km/h"),
        "bikers": Label(both("hourly demand", "demanda por hora"), unit=both("bikers", "ciclistas")),
    },
)

TITLE = both("Which hours will have high demand?", "¿Qué horas tendrán demanda alta?")
PURPOSE = both(
    "At the end of each day, this model says which of tomorrow’s hours will have more than 196 bikers, so that "
    "bicycles are moved there first. It learnt from days 1 to 292 of 2011, and is judged on the rest.",
    "Al final de cada día, este modelo indica qué horas de mañana tendrán más de 196 ciclistas, para reponer antes "
    "sus bicicletas. Aprendió de los días 1 a 292 de 2011 y se evalúa con el resto.",
)
CAVEAT = both(
    "The weather is as observed, not as forecast, which flatters any model. Data: Fanaee-T (2013), Bike Sharing, "
    "UCI Machine Learning Repository, CC BY 4.0.",
    "El tiempo es el observado, no el previsto, lo que favorece a cualquier modelo. Datos: Fanaee-T (2013), Bike "
    "Sharing, UCI Machine Learning Repository, CC BY 4.0.",
)
THRESHOLD = both(
    "The threshold was chosen on days 220 to 292, before the model was refitted with them.",
    "El umbral se eligió con los días 220 a 292, antes de reajustar el modelo con ellos.",
)
NOTES = [THRESHOLD, CAVEAT]
REGRESSION = {
    "title": "How many bikers will there be?",
    "purpose": "One tree, grown on days 1 to 219 of 2011, predicts the number of bikers in each hour.",
    "notes": CAVEAT,
}
COMPARISON = {
    "title": "Tree, forest or boosting?",
    "purpose": "Three models say which hours will have high demand. Each has its own threshold, chosen on days 220 "
    "to 292 of 2011, and all are judged on the days after those.",
    "notes": CAVEAT,
}
