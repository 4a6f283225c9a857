"""Every public name says what it is in its docstring."""

import inspect

import dagwire
import dagwire.airflow
import dagwire.testing

NAMES = {
    name: getattr(module, name)
    for module in (dagwire, dagwire.testing, dagwire.airflow)
    for name in module.__all__
}


def members(cls):
    for base in cls.__mro__:
        if base.__module__.startswith("dagwire"):
            for name, member in vars(base).items():
                is_code = inspect.isroutine(member) or isinstance(member, property)
                if is_code and not name.startswith("_") and name != "DAG_ID":
                    yield name


def test_every_class_function_and_method_has_a_docstring():
    missing = []
    for name, value in NAMES.items():
        if inspect.isclass(value) and value.__module__.startswith("dagwire"):
            missing += [name] * (not vars(value).get("__doc__"))
            missing += [
                f"{name}.{m}" for m in members(value) if not inspect.getdoc(getattr(value, m))
            ]
        elif inspect.isfunction(value) and not value.__doc__:
            missing.append(name)
    assert not missing, " ".join(missing)
