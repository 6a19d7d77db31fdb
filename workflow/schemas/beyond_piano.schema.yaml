description: Settings of the piano methods that are in neither paper.
type: object
additionalProperties: false
properties:
  seeds:
    description: The comparison runs each. The ablation and robustness tables use the first.
    type: array
    minItems: 1
    uniqueItems: true
    items: {type: integer, minimum: 0}
  atoms:
    description: The joint dictionary size of hit and the candidates.
    type: integer
    minimum: 1
  candidates:
    description: Solvers to score beside hit, supervised and the self-trained atoms.
    type: array
    uniqueItems: true
    items: {type: string, not: {enum: [hit, supervised]}}
