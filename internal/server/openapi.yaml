openapi: 3.1.0
info:
  title: keelson serve
  version: "1"
  description: |
    The views of a repository, and verdicts on writes to a live cluster. No answer holds the value of a Secret.
    Every request needs the token (else 401), a loopback Host, and no foreign Origin (else 403).
    An endpoint for a repository or a cluster that is not served answers 503.
  license: {name: Apache-2.0, identifier: Apache-2.0}
servers: [{url: "http://127.0.0.1:7380"}]
security: [{token: []}]

paths:
  /api/gitops/write-evidence:
    post:
      operationId: writeEvidence
      summary: Who declares some fields of a live object, in the form of Radar's endpoint
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/EvidenceRequest"}}}}
      responses:
        "200": {description: "The evidence, also if the owner cannot be read or a path is bad", content: {application/json: {schema: {$ref: "#/components/schemas/Evidence"}}}}
        "400": {$ref: "#/components/responses/Error", description: "A bad body, no kind or name, over 64 paths, or an unknown kind"}
        "403": {$ref: "#/components/responses/Error", description: The object may not be read}
        "404": {$ref: "#/components/responses/Error", description: There is no such object}
        "413": {$ref: "#/components/responses/Error", description: The body is over 16 KiB}
        "500": {$ref: "#/components/responses/Error", description: Reading the object failed in another way}
        "503": {$ref: "#/components/responses/Error", description: "No cluster is configured, or it gives no discovery data"}
        default: {$ref: "#/components/responses/Error"}
  /api/gitops/verdict:
    post:
      operationId: verdict
      summary: What would become of a write. The cluster is asked by a dry run, and nothing is stored
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Proposal", unevaluatedProperties: false}}}}
      responses:
        "200": {description: The verdict and its acknowledgment, content: {application/json: {schema: {$ref: "#/components/schemas/Review"}}}}
        "409": {$ref: "#/components/responses/Error", description: The object has changed since the manifest's basis}
        "413": {$ref: "#/components/responses/Error", description: The body is over 4 MiB}
        "422": {$ref: "#/components/responses/Error", description: The cluster would refuse the write}
        default: {$ref: "#/components/responses/Error"}
  /api/gitops/write:
    post:
      operationId: write
      summary: Judge a write again, and make it if the object and the verdict are those that were reviewed
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Confirmation"}}}}
      responses:
        "200": {description: The write was made, content: {application/json: {schema: {$ref: "#/components/schemas/Written"}}}}
        "403": {$ref: "#/components/responses/Error", description: "Writes are off, or the cluster forbids this one"}
        "409": {$ref: "#/components/responses/Error", description: The resource version or the acknowledgment is stale}
        "428": {$ref: "#/components/responses/Error", description: The verdict needs an acknowledgment}
        default: {$ref: "#/components/responses/Error"}

  /api/live/kinds:
    get:
      operationId: liveKinds
      summary: The kinds that the cluster serves
      responses:
        "200": {description: By name, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Kind"}}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/live/objects:
    get:
      operationId: liveObjects
      summary: The first objects of a kind
      parameters:
        - {$ref: "#/components/parameters/kind"}
        - {$ref: "#/components/parameters/group"}
        - {name: namespace, in: query, description: None means all, schema: {type: string}}
        - {name: name, in: query, description: A part of the name, schema: {type: string}}
      responses:
        "200": {description: Their metadata, content: {application/json: {schema: {$ref: "#/components/schemas/LiveList"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/live/object:
    get:
      operationId: liveObject
      summary: One object and its owners
      parameters:
        - {$ref: "#/components/parameters/kind"}
        - {$ref: "#/components/parameters/group"}
        - {name: namespace, in: query, schema: {type: string}}
        - {name: name, in: query, required: true, schema: {type: string}}
      responses:
        "200": {description: The object, content: {application/json: {schema: {$ref: "#/components/schemas/LiveObject"}}}}
        default: {$ref: "#/components/responses/Error"}

  /api/status:
    get:
      operationId: status
      summary: What is served, and how far the check is
      parameters:
        - {name: after, in: query, description: Wait up to 25 seconds for another version than this, schema: {type: integer, minimum: 0}}
      responses:
        "200": {description: The status, content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/overview:
    get:
      operationId: overview
      summary: The clusters by their templates, as far as they are checked
      responses:
        "200": {description: The overview, content: {application/json: {schema: {$ref: "#/components/schemas/Overview"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/findings:
    get:
      operationId: findings
      summary: The findings so far, the worst first
      parameters:
        - {name: cluster, in: query, schema: {type: string}}
        - {name: severity, in: query, schema: {$ref: "#/components/schemas/Severity"}}
        - {$ref: "#/components/parameters/template"}
        - {$ref: "#/components/parameters/q"}
        - {$ref: "#/components/parameters/offset"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200": {description: A part of them, content: {application/json: {schema: {$ref: "#/components/schemas/Findings"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/graph:
    get:
      operationId: graph
      summary: What applies and waits for what on one cluster
      parameters: [{$ref: "#/components/parameters/cluster"}]
      responses:
        "200": {description: The graph, content: {application/json: {schema: {$ref: "#/components/schemas/Graph"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/objects:
    get:
      operationId: objects
      summary: Search the rendered objects of one cluster
      parameters:
        - {$ref: "#/components/parameters/cluster"}
        - {name: kind, in: query, schema: {type: string}}
        - {name: owner, in: query, description: The id of a node of the graph, schema: {type: string}}
        - {$ref: "#/components/parameters/template"}
        - {$ref: "#/components/parameters/q"}
        - {$ref: "#/components/parameters/offset"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200": {description: A part of them, content: {application/json: {schema: {$ref: "#/components/schemas/Objects"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/object:
    get:
      operationId: object
      summary: One rendered object
      parameters:
        - {$ref: "#/components/parameters/cluster"}
        - {name: id, in: query, required: true, schema: {type: string}}
      responses:
        "200": {description: The object, content: {application/json: {schema: {$ref: "#/components/schemas/Object"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/plan:
    get:
      operationId: plan
      summary: The current files against a revision
      parameters: [{name: base, in: query, schema: {type: string, default: HEAD}}]
      responses:
        "200": {description: What keelson plan -o json prints, content: {application/json: {schema: {$ref: "#/components/schemas/Plan"}}}}
        "422": {$ref: "#/components/responses/Error", description: The revision or the repository cannot be read}
        default: {$ref: "#/components/responses/Error"}
  /api/revisions:
    get:
      operationId: revisions
      summary: HEAD, and the newest branches and tags
      responses:
        "200": {description: Their names, content: {application/json: {schema: {$ref: "#/components/schemas/Texts"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/openapi.json:
    get:
      operationId: description
      summary: This description
      responses:
        "200": {description: OpenAPI 3.1, content: {application/json: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    cluster: {name: cluster, in: query, required: true, schema: {type: string}}
    template: {name: template, in: query, description: A column of the overview, schema: {type: string}}
    q: {name: q, in: query, description: "Words that must all occur, in any case", schema: {type: string}}
    offset: {name: offset, in: query, schema: {type: integer, minimum: 0, default: 0}}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 0, default: 100}}
    kind: {name: kind, in: query, required: true, description: A kind or its plural, schema: {type: string}}
    group: {name: group, in: query, description: None is the core group, schema: {type: string}}
  responses:
    Error: {description: A refusal or a failure, content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}}
  schemas:
    Texts: {type: array, items: {type: string}}
    Ref:
      type: object
      properties: {apiVersion: &text {type: string}, kind: *text, namespace: *text, name: *text}
    Position:
      type: object
      properties: {file: *text, line: &count {type: integer}, column: *count}
    Error:
      type: object
      required: [error]
      properties: {error: *text, advice: &advice {$ref: "#/components/schemas/Advice"}, review: {$ref: "#/components/schemas/Review"}}
    Advice:
      type: object
      required: [kind, summary]
      properties: {kind: *text, summary: *text, suggestion: *text, fields: &texts {$ref: "#/components/schemas/Texts"}, grant: &grant {$ref: "#/components/schemas/Grant"}, raw: *text}
    Grant:
      type: object
      properties: {verb: *text, group: *text, resource: *text, subresource: *text, namespace: *text}
    Target:
      type: object
      required: [kind, name]
      properties:
        kind: {type: string, description: A kind or its plural}
        group: {type: string, description: Empty or absent for the core group}
        namespace: *text
        name: *text

    EvidenceRequest:
      $ref: "#/components/schemas/Target"
      unevaluatedProperties: false
      properties:
        paths: {type: array, maxItems: 64, items: *text, examples: [[spec.replicas, "spec.template.spec.containers[*].image"]]}
        owner: {$ref: "#/components/schemas/Target", description: Taken as the owner without a check}
    Evidence:
      type: object
      required: [uid, resourceVersion, owner, policy, paths]
      properties:
        uid: *text
        resourceVersion: *text
        owner: {oneOf: [{$ref: "#/components/schemas/Target"}, {type: "null"}], description: A release of the helm command is a HelmRelease without a group}
        policy: {oneOf: [{$ref: "#/components/schemas/Policy"}, {type: "null"}]}
        policyError: *text
        controllerOwner: &ref {$ref: "#/components/schemas/Ref"}
        ownerTracksTarget: {type: boolean, description: "The Application deploys to this cluster, and lists the object"}
        paths: {type: array, items: {$ref: "#/components/schemas/PathEvidence"}}
    SyncPolicy:
      type: object
      required: [tool, auto, selfHeal, prune, suspended]
      properties: {tool: {enum: [argocd, fluxcd]}, auto: &setting {type: [boolean, "null"]}, selfHeal: *setting, prune: *setting, suspended: *setting, interval: *text}
    Policy:
      $ref: "#/components/schemas/SyncPolicy"
      properties:
        respectIgnoreDifferences: &flag {type: boolean}
        serverSideApply: *flag
        replace: *flag
        driftDetection: *text
        objectReconcile: {enum: [ignore, if-not-present]}
    PathEvidence:
      type: object
      required: [path, lastApplied, ownedBy, ownedByGitOps]
      properties:
        path: *text
        error: *text
        lastApplied: {enum: [present, absent, no-annotation]}
        ownedBy:
          type: array
          items:
            type: object
            required: [manager, operation]
            properties: {manager: *text, operation: *text, subresource: *text, tool: {enum: [argocd, fluxcd, helm]}, approximate: *flag}
        ownedByGitOps: {type: boolean, description: A field manager of the owner's controller holds the field}
        approximate: {type: boolean, description: "It holds a value around the field, only fields below it, or only some entries"}
        partial: {type: boolean, description: Only some entries of the wildcard are declared}
        empty: {type: boolean, description: The wildcard matches nothing}
        ignored: {enum: [effective, comparison-only, unevaluated]}
        ignoredBy: *text

    Proposal:
      $ref: "#/components/schemas/Target"
      description: Give exactly one of manifest, patch, replicas and delete.
      properties:
        manifest: {type: string, description: An edit of a live object's yaml. What is left as *** keeps its value}
        basis: {type: string, description: That live object's basis}
        patch: {type: object, description: A JSON merge patch}
        replicas: {type: integer, description: Written through the scale subresource}
        delete: *flag
        fieldManager: {type: string, default: keelson}
    Confirmation:
      $ref: "#/components/schemas/Proposal"
      unevaluatedProperties: false
      required: [resourceVersion]
      properties:
        resourceVersion: {type: string, description: That of the verdict}
        acknowledgment: {type: string, description: That of the review. It is needed if the verdict has requiresAck}
    Review:
      type: object
      required: [verdict, acknowledgment, before, after]
      properties:
        verdict: &verdict {$ref: "#/components/schemas/Verdict"}
        acknowledgment: {type: string, description: "Stands for this verdict, on this write, at this resource version"}
        before: *text
        after: {type: string, description: Empty for a delete}
        forbidden: *advice
    Written:
      type: object
      required: [verdict]
      properties: {verdict: *verdict, resourceVersion: *text}
    Result:
      type: object
      required: [outcome, level]
      properties:
        outcome: {enum: [stays, undone, undone-later, blocks-owner, destroys-object, unknown]}
        level: {enum: [none, info, may-revert, will-revert]}
        when: *text
        reason: *text
        dataLoss: {enum: [possible, certain]}
    Verdict:
      $ref: "#/components/schemas/Result"
      description: What keelson guard -o json prints.
      required: [requiresAck, object, resourceVersion, writes]
      properties:
        headline: *text
        summary: *text
        requiresAck: *flag
        key: *text
        object: *ref
        resourceVersion: *text
        owner: *ref
        through: *ref
        syncPolicy: &syncPolicy {$ref: "#/components/schemas/SyncPolicy"}
        writes: {type: array, items: {$ref: "#/components/schemas/Result", properties: {scope: *text, paths: *texts}}}
        remedies:
          type: array
          items:
            $ref: "#/components/schemas/Position"
            properties: {text: *text, field: *text, setAt: &position {$ref: "#/components/schemas/Position"}, fieldManager: *text, commands: *texts}
        missing: &gaps {type: array, items: {type: object, properties: {need: *text, reason: *text, grant: *grant}}}

    Kind:
      type: object
      required: [group, version, kind, resource, namespaced, scalable]
      properties: {group: *text, version: *text, kind: *text, resource: *text, namespaced: *flag, scalable: *flag}
    LiveList:
      type: object
      required: [items, more]
      properties:
        items: {type: array, items: {type: object, properties: {namespace: *text, name: *text, tool: *text}}}
        more: {type: boolean, description: Further objects were not looked at}
    LiveObject:
      type: object
      required: [object, resourceVersion, yaml, basis, owners]
      properties:
        object: *ref
        resourceVersion: *text
        yaml: {type: string, description: "Without the status, and with *** for what is secret"}
        basis: {type: string, description: Changes with yaml}
        replicas: {type: integer, description: Present if the object can be scaled}
        owners: {type: array, items: {$ref: "#/components/schemas/Ref", properties: {tool: *text, through: *ref, syncPolicy: *syncPolicy}}}
        controller: *ref
        missing: *gaps

    Status:
      type: object
      required: [repository, cluster]
      properties:
        repository:
          type: [object, "null"]
          required: [name, reading, version, clusters, checked]
          properties:
            name: *text
            reading: {type: integer, description: How often the files have been read}
            version: {type: integer, description: Changes with any other field}
            clusters: *texts
            checked: {type: integer, description: How many clusters are checked at this reading}
            error: {type: string, description: Why no clusters were found}
        cluster: {type: [object, "null"], properties: {context: *text, namespace: *text, allowWrites: *flag}}
    State: {enum: [failed, incomplete, disabled, missing], description: Absent if all is rendered}
    Counts:
      type: object
      description: A count that is absent is zero.
      properties: {objects: *count, errors: *count, warnings: *count, unchecked: *count}
    Overview:
      type: object
      required: [project, templates, clusters, summary]
      properties:
        project: {type: boolean, description: "Outside a project, each Kustomization counts as a template"}
        templates: *texts
        summary: &counts {$ref: "#/components/schemas/Counts"}
        clusters:
          type: array
          items:
            $ref: "#/components/schemas/Counts"
            required: [name]
            properties:
              name: *text
              pending: {type: boolean, description: "The rest is of earlier files, or absent"}
              kubernetes: *text
              flux: *text
              cells: {type: object, additionalProperties: {$ref: "#/components/schemas/Counts", properties: {state: &state {$ref: "#/components/schemas/State"}}}}
    Severity: {enum: [error, warning, info]}
    Finding:
      $ref: "#/components/schemas/Position"
      required: [severity, code, message]
      properties:
        severity: {$ref: "#/components/schemas/Severity"}
        code: *text
        message: *text
        hint: *text
        field: *text
        object: *ref
        setAt: *position
        clusters: *texts
        unchecked: *count
        source: &excerpt {type: object, required: [first, lines], properties: {first: *count, lines: *texts}}
        setAtSource: *excerpt
    Findings:
      type: object
      required: [total, items]
      properties: {total: *count, items: &findings {type: array, items: {$ref: "#/components/schemas/Finding"}}}
    Graph:
      type: object
      required: [nodes]
      properties:
        nodes:
          type: array
          items:
            type: object
            required: [id, object, objects]
            properties: {id: *text, object: *ref, template: *text, objects: *count, state: *state, parent: *text, dependsOn: *texts}
    Entry:
      type: object
      required: [id, object, owner]
      properties: {id: *text, object: *ref, owner: *text, template: *text}
    Objects:
      type: object
      required: [total, items, kinds]
      properties: {total: *count, items: {type: array, items: &entry {$ref: "#/components/schemas/Entry"}}, kinds: *texts}
    Object:
      allOf: [*entry, *position]
      required: [yaml]
      properties: {yaml: *text}
    Plan:
      type: object
      required: [findings, summary, changes]
      properties:
        findings: *findings
        summary: *counts
        changes:
          type: array
          items:
            type: object
            required: [action, object, clusters]
            properties:
              action: {enum: [delete, replace, unknown, move, update, keep, create]}
              object: *ref
              owner: *ref
              from: *ref
              clusters: *texts
              reason: *text
              restarts: *flag
              fields: {type: array, items: {type: object, required: [path], properties: {path: *text, before: {}, after: {}}}}
              images: {type: array, items: {type: object, properties: {container: *text, before: *text, after: *text}}}
