$schema: https://json-schema.org/draft/2020-12/schema
description: >-
  The settings that all experiments share. Each adds its own in experiments/<name>/schema.yaml.
  The defaults are in config/config.yaml.
type: object
additionalProperties: false
properties:
  run:
    description: The name of the folder under results/, in letters, digits, "_", "." and "-".
    type: string
    pattern: ^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$
  papers:
    description: The papers to run.
    type: array
    minItems: 1
    uniqueItems: true
  solvers:
    description: Run only these of the listed solvers, as in --config solvers=hit,hsc.
    type: [array, "null"]
    minItems: 1
    items: {type: string}
  mirror:
    description: A folder or URL laid out like the file column of config/manifest.tsv.
    type: [string, "null"]
  device:
    description: Where the solvers run that can use a GPU.
    enum: [cpu, cuda]
  options:
    description: For each solver, the options that differ from its defaults.
    type: object
    additionalProperties: {type: object}
  presets:
    description: Each names a solver with options of its own, and can stand wherever a solver can.
    type: object
    additionalProperties:
      description: A preset needs a solver, and may have a label, a start and the solver's options.
      type: object
      required: [solver]
      properties:
        solver: {type: string}
        label: {type: string, minLength: 1, maxLength: 60}
        start: {$ref: "#/$defs/start"}

  sensitivity:
    description: The settings that the sensitivity target varies.
    type: array
    items:
      type: object
      additionalProperties: false
      required: [setting, values]
      properties:
        setting: {description: "The setting to vary, such as options.hit.delta.", type: string}
        values: {description: The values to try., type: array, minItems: 1, uniqueItems: true}
        solvers: {description: Vary it for these solvers only., $ref: "#/$defs/names"}

  beyond: {type: object, additionalProperties: false}

$defs:
  start: {description: The start in a contest., enum: [random, nndsvd, nndsvda, nndsvdar, spa]}
  names: {type: array, uniqueItems: true, items: {type: string}}
  ranks: {type: array, uniqueItems: true, items: {type: integer, minimum: 1}}
  repeats: {description: Timed repeats; 0 takes no timings., type: integer, minimum: 0}
