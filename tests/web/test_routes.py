from pathlib import Path


def listed(app):
    """Each route, with the names that its address or its body may have."""
    described = app.openapi()
    for path, methods in described["paths"].items():
        for method, route in methods.items():
            names = [parameter["name"] for parameter in route.get("parameters", ())]
            parts = [parameter["schema"] for parameter in route.get("parameters", ())]
            parts += [body["schema"] for body in route.get("requestBody", {}).get("content", {}).values()]
            for part in parts:
                if "$ref" in part:
                    names += described["components"]["schemas"][part["$ref"].rpartition("/")[2]]["properties"]
            models = {parameter["name"] for parameter in route.get("parameters", ()) if "$ref" in parameter["schema"]}
            yield " ".join([path, method.upper(), *sorted(set(names) - models)])


def test_routes_and_their_parameters_are_those_on_record(app):
    assert sorted(listed(app)) == Path(__file__).with_name("routes.txt").read_text().splitlines()
