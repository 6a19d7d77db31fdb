# Merged into workflow/schemas/config.schema.yaml.
properties:
  compare:
    type: object
    additionalProperties: false
    properties:
      solvers: {description: The solvers and presets that compete., $ref: "#/$defs/names"}
      candidates: {description: Those to test against each of the others., $ref: "#/$defs/names"}
      datasets:
        description: List at least one standard set by its name, or a matrix by its path.
        type: array
        minItems: 1
        items:
          description: Give a name, a path, or the settings that docs/compare.md lists.
          type: [string, object]
          additionalProperties: false
          properties:
            name:
              description: A name in letters, digits, "_", "." and "-".
              type: string
              pattern: ^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$
            ranks:
              description: List the numbers of atoms to try.
              type: array
              minItems: 1
              uniqueItems: true
              items: {description: A rank is at least 1., type: integer, minimum: 1}
            seconds: {description: CPU seconds for each start., type: number, minimum: 0.001}
            path: {description: The matrix., type: string, minLength: 1}
            variable: {description: "The array, layer or sheet that holds it.", type: string}
            samples: {description: Which way the samples lie., enum: [columns, rows, pixels]}
            feature_type: {description: The kind of feature to keep from cells., type: string}
            header: {description: Whether a table's first row holds names., type: boolean}
            row_names: {description: Whether its first column holds names., type: boolean}
            label_columns: {description: Its columns that are no data., $ref: "#/$defs/names"}
            labels: {description: A file with each sample's class., type: string, minLength: 1}
            labels_from: {description: The column or array that holds them., type: string}
            atoms: {description: A file with the true atoms., type: string, minLength: 1}
            atoms_from: {description: The array or sheet that holds them., type: string}
            image:
              description: The height and width of a sample that is an image, as in [19, 19].
              type: array
              minItems: 2
              maxItems: 2
              items: {type: integer, minimum: 1}
            kind: {description: How to draw the atoms., enum: [images, spectra, features]}
            preprocess: {description: A recipe of the library., enum: [tfidf, log, cells]}
            side:
              description: "Name each further array in letters, as in {graph: graph.npz}."
              type: object
              propertyNames:
                description: Name a side array as a Python variable, with no dot or dash.
                pattern: ^[A-Za-z][A-Za-z0-9_]*$
              additionalProperties:
                description: Give a path, a path with a variable, or a list of numbers.
                type: [string, object, array]
                minLength: 1
                minItems: 1
                items: {type: [integer, number]}
                additionalProperties: false
                required: [path]
                properties: {path: {type: string, minLength: 1}, variable: {type: string}}
            generate:
              description: "The settings of a planted matrix, as in {rank: 5, snr_db: [10, 20]}."
              type: object
              additionalProperties: false
              properties:
                features: {$ref: "#/$defs/swept_size"}
                samples: {$ref: "#/$defs/swept_size"}
                rank: {$ref: "#/$defs/swept_size"}
                noise:
                  description: Give gaussian, poisson, gamma or none, or a list of them.
                  type: [string, array]
                  pattern: ^(gaussian|poisson|gamma|none)$
                  minItems: 1
                  uniqueItems: true
                  items: {enum: [gaussian, poisson, gamma, none]}
                snr_db:
                  description: Give decibels from -20 to 120, or a list of them.
                  type: [number, array]
                  minimum: -20
                  maximum: 120
                  minItems: 1
                  uniqueItems: true
                  items: {type: number, minimum: -20, maximum: 120}
                dictionary_sparsity: {$ref: "#/$defs/swept_share"}
                activation_sparsity: {$ref: "#/$defs/swept_share"}
                purity: {$ref: "#/$defs/swept_share"}
      seeds: {description: The number of starts., type: integer, minimum: 1, maximum: 1000}
      budget:
        description: "Give {seconds: 2} or {iterations: 100}."
        type: object
        additionalProperties: false
        properties:
          seconds: {description: CPU seconds a start., type: [number, "null"], minimum: 0.001}
          iterations: {description: Iterations a start., type: [integer, "null"], minimum: 1}
      alone: {description: Whether a solver's job holds every core., type: boolean}
      cost:
        description: That is the cost of the curves. To rank by another metric, set rank_by.
        enum: [euclidean, kl, hellinger, beta_half, itakura_saito]
      rank_by: {description: The metric that ranks the solvers., type: [string, "null"]}
      start: {$ref: "#/$defs/start"}
      held_out: {description: The share of cells to hide., type: number, minimum: 0.001, maximum: 0.9}
      metrics: {description: Further metrics to judge by., $ref: "#/$defs/names"}
      tune:
        description: "Give each solver a grid, as in {hals: {sweeps: [1, 3]}}."
        type: object
        additionalProperties:
          description: "A grid lists values for each option, as in {sweeps: [1, 3]}."
          type: object
          minProperties: 1
          additionalProperties:
            description: List the values to try, each once.
            type: array
            minItems: 1
            uniqueItems: true
      tune_seeds: {description: Starts for each point., type: integer, minimum: 1, maximum: 1000}
      tune_by: {description: The metric that chooses from a grid., type: [string, "null"]}

$defs:
  swept_size:
    description: Give a whole number of at least 1, or a list of them.
    type: [integer, array]
    minimum: 1
    minItems: 1
    uniqueItems: true
    items: {type: integer, minimum: 1}
  swept_share:
    description: Give a share from 0 to 1, or a list of them.
    type: [number, array]
    minimum: 0
    maximum: 1
    minItems: 1
    uniqueItems: true
    items: {type: number, minimum: 0, maximum: 1}
