"""Holds real replies to what api/openapi.json promises."""
import functools
import json
import re
from urllib.parse import urlsplit

import jsonschema

PROBLEM = {"type": "object", "required": ["status", "code", "detail"]}


class Contract:
    def __init__(self, text):
        self.document = json.loads(text)
        self.resolver = jsonschema.RefResolver.from_schema(self.document)
        # A literal segment wins over a parameter.
        templates = sorted(self.document["paths"], key=lambda template: template.count("{"))
        self.routes = [(re.compile(re.sub(r"\\\{.*?\\\}", "[^/]*", re.escape(template))), template)
                       for template in templates]

    def _follow(self, node):
        return self.resolver.resolve(node["$ref"])[1] if "$ref" in node else node

    def _operation(self, method, path):
        paths = self.document["paths"]
        matching = (paths[template] for pattern, template in self.routes if pattern.fullmatch(path))
        return next((route[method] for route in matching if method in route), None)

    def _validate(self, what, schema, reply):
        # Newer versions of jsonschema look for nested references in the schema itself.
        whole = {**schema, "components": self.document["components"]}
        validator = jsonschema.Draft202012Validator(whole, resolver=self.resolver)
        fault = jsonschema.exceptions.best_match(validator.iter_errors(reply.json()))
        assert fault is None, f"{what} breaks openapi.json at {fault.json_path}: {fault.message[:500]}"

    def reads(self, **segments):
        """Each path that takes GET, with these values or else 1 in it, and its query's schemas by name."""
        for template, route in self.document["paths"].items():
            parameters = map(self._follow, route.get("get", {}).get("parameters", ()))
            query = {one["name"]: self._follow(one["schema"]) for one in parameters if one["in"] == "query"}
            yield re.sub(r"\{(\w+)\}", lambda name: segments.get(name[1], "1"), template), query

    def check(self, reply):
        method, path, status = reply.request.method, urlsplit(reply.request.url).path, reply.status_code
        what = f"{method} {path} ({status})"
        operation = self._operation(method.lower(), path)
        if operation is None:
            if status >= 400 and reply.content:
                self._validate(what, PROBLEM, reply)
            is_page = not path.startswith("/v1/")
            assert status >= 400 or is_page or method in ("HEAD", "OPTIONS"), f"{what} is not in openapi.json"
            return
        responses = operation["responses"]
        keys = (str(status), f"{status // 100}XX", "default")
        promised = next((responses[key] for key in keys if key in responses), None)
        assert promised, f"openapi.json does not give the status of {what}: {reply.text[:500]}"
        content = self._follow(promised).get("content", {})
        if not content and not reply.content:
            return
        media_type = reply.headers.get("Content-Type", "").split(";")[0]
        assert media_type in content, f"openapi.json does not give {media_type} for {what}"
        if media_type.endswith("json"):
            self._validate(what, content[media_type]["schema"], reply)


contract_of = functools.cache(Contract)
