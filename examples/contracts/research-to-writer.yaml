name: research-to-writer
description: What a writer needs from a researcher in order to start a draft.
from: researcher
to: writer

entry:
  - id: shape
    description: The answer is a JSON object with findings, open questions, an angle and the context.
    schema:
      type: object
      required: [findings, open_questions, recommended_angle, handoff_context]
      properties:
        findings:
          type: array
          minItems: 1
          items:
            type: object
            required: [claim, sources, confidence]
            additionalProperties: false
            properties:
              claim: {type: string, minLength: 10}
              sources:
                type: array
                minItems: 1
                items: {type: string, pattern: "^https://"}
              confidence: {type: number, minimum: 0, maximum: 1}
        open_questions:
          type: array
          items: {type: string, minLength: 1}
        recommended_angle:
          enum: [how_to, comparison, case_study, opinion, null]
        handoff_context: {$ref: "handgate:context"}

  - id: confident
    description: No finding is a guess.
    expr: evidence.findings.all(f, f.confidence >= 0.6)
    hint: Find a better source for each weak finding, or leave it out.

  - id: few-open-questions
    description: The research is far enough along to write from.
    expr: size(evidence.open_questions) <= 3
    hint: Answer the open questions until at most three are left.

  - id: angle-chosen
    description: If the researcher finds no angle, a person picks one.
    expr: evidence.recommended_angle != null
    on_fail: escalate

# Slips of form that are not worth another call to the model.
repairs:
  - {id: unfence, for: shape, kind: parse_json}
  - {id: old-name, for: shape, kind: rename, from: /angle, to: /recommended_angle}
  - {id: numbers, for: shape, kind: coerce}

# The writer gets these and nothing else, so the researcher's reasoning stays behind.
admission:
  deliver: [/findings, /open_questions, /recommended_angle, /handoff_context]
