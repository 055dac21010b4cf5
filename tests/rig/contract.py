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
        self._validators = {}
        # A literal segment wins over a parameter.
        templates = sorted(self.document["paths"], key=lambda template: template.count("{"))
        self.routes = [(re.compile(re.sub(r"\\\{.*?\\\}", "[^/]*", re.escape(template))), template)
                       for template in templates]

    def follow(self, node):
        if "$ref" not in node:
            return node
        return functools.reduce(dict.__getitem__, node["$ref"].split("/")[1:], self.document)

    def closed(self, node):
        """A schema in one piece. Clients must allow for new fields, but here each must be described."""
        if not isinstance(node, dict):
            return list(map(self.closed, node)) if isinstance(node, list) else node
        schema = {key: self.closed(value) for key, value in self.follow(node).items()}
        if parts := schema.get("allOf"):
            schema = {"type": "object", "required": [key for one in parts for key in one.get("required", ())],
                      "properties": {key: value for one in parts for key, value in one["properties"].items()}}
        return {"additionalProperties": False, **schema} if "properties" in schema else schema

    def _operation(self, method, path):
        paths = self.document["paths"]
        matching = (paths[template] for pattern, template in self.routes if pattern.fullmatch(path))
        return next((route[method] for route in matching if method in route), None)

    def _validate(self, what, schema, reply):
        if id(schema) not in self._validators:
            self._validators[id(schema)] = jsonschema.Draft202012Validator(self.closed(schema))
        fault = jsonschema.exceptions.best_match(self._validators[id(schema)].iter_errors(reply.json()))
        assert fault is None, f"{what} breaks openapi.json at {fault.json_path}: {fault.message[:500]}"

    def reads(self, **segments):
        """Each path that takes GET, with these values or else 1 in it, and its query's schemas by name."""
        for template, route in self.document["paths"].items():
            parameters = map(self.follow, route.get("get", {}).get("parameters", ()))
            query = {one["name"]: self.follow(one["schema"]) for one in parameters if one["in"] == "query"}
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
        promised = responses.get(str(status)) or responses.get(f"{status // 100}XX")
        assert promised, f"openapi.json does not give the status of {what}: {reply.text[:500]}"
        content = self.follow(promised).get("content", {})
        if not content and not reply.content:
            return
        media_type = reply.headers.get("Content-Type", "").split(";")[0]
        assert media_type in content, f"openapi.json does not give {media_type} for {what}"
        if media_type.endswith("json"):
            self._validate(what, content[media_type]["schema"], reply)


contract_of = functools.cache(Contract)
