description: Settings of the digits methods that are in neither paper.
type: object
additionalProperties: false
properties:
  method:
    description: The pooled parts. Every image is first drawn on a 20 x 20 canvas.
    type: object
    additionalProperties: false
    properties:
      parts: {description: Atoms learnt from patches., type: integer, minimum: 1, maximum: 512}
      patch_side: {description: In canvas pixels., type: integer, minimum: 2, maximum: 16}
      patches:
        description: Patches drawn from a run's training images; blank ones are then dropped.
        type: integer
        minimum: 1000
        maximum: 1000000
      max_atoms: {description: Parts a patch may use while learning., type: integer, minimum: 1}
      threshold:
        description: The share of a patch's best match that a part must exceed to respond.
        type: number
        minimum: 0
        exclusiveMaximum: 1
      grid: {description: Pools along each side., type: integer, minimum: 1, maximum: 10}
  paper_rank: {description: The rank of the paper's best method., type: integer, minimum: 1}
  ranks:
    description: The candidates of select_rank.
    type: array
    minItems: 1
    uniqueItems: true
    items: {type: integer, minimum: 1}
  rank_runs: {description: Runs that measure each candidate's error., type: integer, minimum: 1}
