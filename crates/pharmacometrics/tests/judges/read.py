"""Has Pharmpy read each NAME.mod in a folder, and writes what it understood to NAME.json.

The concentrations come from Pharmpy's own equations for the ADVAN, for the dose in NAME.csv.
So a volume under the wrong name, which reads without complaint, gives the wrong curve.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from pharmpy.modeling import read_model
from scipy.linalg import expm


def undefined_symbols(model: Any) -> list[str]:
    known = {"t", *model.parameters.names, *model.random_variables.names, *model.datainfo.names}
    undefined: set[str] = set()
    for statement in model.statements:
        if statement == model.statements.ode_system:
            undefined |= {str(symbol) for symbol in statement.free_symbols} - known
        else:
            undefined |= {str(symbol) for symbol in statement.expression.free_symbols} - known
            known.add(str(statement.symbol))
    return sorted(undefined)


def concentrations(model: Any) -> list[float]:
    rows, system = model.dataset, model.statements.ode_system
    dose = rows.iloc[0]
    values = {**dose.to_dict(), **model.parameters.inits}
    values |= dict.fromkeys(model.random_variables.names, 0)

    def evaluate(statements: Any, known: dict[Any, Any]) -> dict[Any, Any]:
        for statement in statements:
            known = {**known, str(statement.symbol): float(statement.expression.subs(known))}
        return known

    values = evaluate(model.statements.before_odes, values)
    rates = system.compartmental_matrix.subs(values).to_numpy()
    first = system.dosing_compartments[0]
    start = np.zeros(len(rates))
    share, lag = float(first.bioavailability.subs(values)), float(first.lag_time.subs(values))
    start[system.compartment_names.index(first.name)] = dose["AMT"] * share

    def observed(time: float) -> float:
        amounts = expm(rates * (time - lag)) @ start if time >= lag else 0 * start
        known = values | dict(zip(system.amounts, map(float, amounts), strict=True))
        return float(evaluate(model.statements.after_odes, known)["Y"])

    return [observed(time) for time in rows["TIME"][1:]]


def main() -> None:
    for path in Path(sys.argv[1]).glob("*.mod"):
        model = read_model(path)
        inits, etas = model.parameters.inits, model.random_variables.etas
        omega = etas.covariance_matrix.subs(inits).to_numpy()
        errors = model.random_variables.epsilons.variance_parameters
        understood = {
            "undefined": undefined_symbols(model),
            "concentrations": concentrations(model),
            "omega": [value for value in omega[np.tril_indices(len(omega))] if abs(value) > 1e-11],
            "error_variances": [inits[name] for name in errors if inits[name]],
            "fixed": sum(1 for value in model.parameters if value.fix and value.init),
        }
        path.with_suffix(".json").write_text(json.dumps(understood))


if __name__ == "__main__":
    main()
