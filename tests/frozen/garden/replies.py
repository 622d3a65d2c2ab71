"""The scripted model that plays Ada."""

from support.model_server import plan, step


def scripted(request):
    if request.form == "reflection":
        return {"text": "I cannot give what I do not have", "evidence": request.memories[:1], "importance": 7}
    cents = 1_000 if request.tick == 1 else 3
    return plan(step("give", 3, to="cy", cents=cents), note=f"on day {request.tick} I thought of Cy")
