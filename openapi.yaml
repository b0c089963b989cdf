openapi: 3.1.0
info:
  title: inquiro
  description: 'Research jobs whose reports cite a stored passage for every claim. Enums in replies are open: expect new values.'
  license:
    name: MIT OR Apache-2.0
    identifier: MIT OR Apache-2.0
  version: 0.1.0
paths:
  /healthz:
    get:
      tags:
      - probes
      summary: Whether the process is up
      operationId: healthz
      responses:
        '200':
          description: It is up
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
  /metrics:
    get:
      tags:
      - probes
      summary: Metrics for Prometheus
      description: They are totals over all tenants, so they take an operator's key and no tenant's.
      operationId: metrics
      responses:
        '200':
          description: This node's counters, and the queue's state
          content:
            application/openmetrics-text:
              schema:
                type: string
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /readyz:
    get:
      tags:
      - probes
      summary: Whether the database answers, and the node can write its indexes
      operationId: readyz
      responses:
        '200':
          description: It is ready
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
  /v1/batches:
    get:
      tags:
      - batches
      summary: List the batches that have jobs, by name
      operationId: list_batches
      parameters:
      - name: limit
        in: query
        description: Default 100.
        required: false
        schema:
          type: integer
          maximum: 1000
          minimum: 1
      - name: cursor
        in: query
        required: false
        schema:
          type: string
      responses:
        '200':
          description: A page of batches
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_BatchName'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/batches/{name}:
    get:
      tags:
      - batches
      summary: Read a batch's progress
      operationId: get_batch
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      responses:
        '200':
          description: The batch
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Batch'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
    put:
      tags:
      - batches
      summary: Set a batch's budget, and give it a job for each document
      description: Sent again, it adds jobs only for the documents that have none for that request.
      operationId: put_batch
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/BatchSettings'
        required: true
      responses:
        '200':
          description: The batch, with all those jobs stored
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Batch'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/batches/{name}/cancel:
    post:
      tags:
      - batches
      summary: Cancel a batch's unfinished jobs
      operationId: cancel_batch
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      responses:
        '200':
          description: The batch
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Batch'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/batches/{name}/export:
    get:
      tags:
      - batches
      summary: Export a batch as a sheet
      description: |-
        A row for each job, or for each item of its list of objects, in the order of submission: its metadata, query, status and
        answer, and each field of its output with that field's status, sources and quotes.
      operationId: export_batch
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      - name: format
        in: query
        description: Default `csv`, in UTF-8 with a byte order mark.
        required: false
        schema:
          $ref: '#/components/schemas/SheetFormat'
      responses:
        '200':
          description: The sheet
          content:
            text/csv:
              schema:
                type: string
            application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
              schema:
                type: string
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/batches/{name}/results:
    get:
      tags:
      - batches
      summary: List a batch's results, oldest job first
      operationId: list_batch_results
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      - name: limit
        in: query
        description: Default 100.
        required: false
        schema:
          type: integer
          maximum: 1000
          minimum: 1
      - name: cursor
        in: query
        required: false
        schema:
          type: string
      responses:
        '200':
          description: A page of results
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_BatchResult'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/batches/{name}/retry:
    post:
      tags:
      - batches
      summary: Retry a batch's failed and cancelled jobs
      description: A new job with the same request takes the place of each, and of each that the batch's budget cut short.
      operationId: retry_batch
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      responses:
        '200':
          description: The batch
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Batch'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/collections:
    get:
      tags:
      - collections
      summary: List collections by name
      operationId: list_collections
      parameters:
      - name: limit
        in: query
        description: Default 100.
        required: false
        schema:
          type: integer
          maximum: 1000
          minimum: 1
      - name: cursor
        in: query
        required: false
        schema:
          type: string
      responses:
        '200':
          description: A page of collections
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_Collection'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/collections/{name}:
    get:
      tags:
      - collections
      summary: Read a collection
      operationId: get_collection
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      responses:
        '200':
          description: The collection
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Collection'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
    put:
      tags:
      - collections
      summary: Create a collection unless it exists, and set what it is synced with
      operationId: put_collection
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CollectionSettings'
      responses:
        '200':
          description: It existed
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Collection'
        '201':
          description: It is new
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Collection'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
    delete:
      tags:
      - collections
      summary: Delete a collection
      description: Its documents are erased as soon as no unfinished job uses it. Jobs keep the sources that they read.
      operationId: delete_collection
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      responses:
        '204':
          description: It is gone
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/collections/{name}/documents:
    get:
      tags:
      - collections
      summary: List a collection's documents
      operationId: list_documents
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      - name: q
        in: query
        description: Only those that have each of these words in their title, id or metadata, in any case.
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: Default 100.
        required: false
        schema:
          type: integer
          maximum: 1000
          minimum: 1
      - name: cursor
        in: query
        required: false
        schema:
          type: string
      responses:
        '200':
          description: A page of documents, by title
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_Document'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
    post:
      tags:
      - collections
      summary: Add documents
      description: |-
        Any job submitted after the reply finds them. A file's id is its name in the form, which may be a path.
        Each file in an archive, mailbox or message is a document of its own.
        JSON with a fault stores nothing. When no file can be read, the reply is 422.
      operationId: add_documents
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      - name: origin
        in: query
        description: A label for where the documents came from, by which a client can tell its own from others.
        required: false
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/DocumentInput'
          application/x-ndjson:
            schema:
              type: string
          multipart/form-data:
            schema:
              type: object
        required: true
      responses:
        '200':
          description: What was stored
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Upload'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/collections/{name}/documents/{id}:
    get:
      tags:
      - collections
      summary: Read a document's text, pages and outline
      operationId: get_document
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      - name: id
        in: path
        required: true
        schema:
          type: string
      responses:
        '200':
          description: The document
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DocumentText'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
    delete:
      tags:
      - collections
      summary: Remove a document
      description: The id of an archive, mailbox or message also removes the documents that were in it.
      operationId: delete_document
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      - name: id
        in: path
        required: true
        schema:
          type: string
      responses:
        '204':
          description: It is gone
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/collections/{name}/documents/{id}/original:
    get:
      tags:
      - collections
      summary: Download the file that a document was made from
      description: 404 for a document that was posted as text, or stored by a version that kept no originals.
      operationId: get_original
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      - name: id
        in: path
        required: true
        schema:
          type: string
      responses:
        '200':
          description: Its bytes
          content:
            application/octet-stream:
              schema:
                type: string
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/collections/{name}/pages/{page}:
    get:
      tags:
      - collections
      summary: Draw a page of an uploaded PDF, and find a passage on it
      operationId: draw_document_page
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      - name: page
        in: path
        required: true
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: document
        in: query
        description: The document's id.
        required: true
        schema:
          type: string
      - name: source_id
        in: query
        description: The `source.id` of an earlier view. 409 if the document's text is no longer that one.
        required: false
        schema:
          type: string
      - name: start
        in: query
        description: Where the passage to mark starts in the stored text, in code points.
        required: false
        schema:
          type: integer
          minimum: 0
      - name: end
        in: query
        description: At most 100,000 after `start`.
        required: false
        schema:
          type: integer
          minimum: 0
      responses:
        '200':
          description: The page, and boxes to lay over it
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DrawnPage'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/collections/{name}/remove:
    post:
      tags:
      - collections
      summary: Remove many documents at once
      operationId: remove_documents
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Removal'
        required: true
      responses:
        '200':
          description: They are gone
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Removed'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/collections/{name}/rename:
    post:
      tags:
      - collections
      summary: Rename a collection
      description: Jobs keep it, and so do their reruns and follow-ups. A request that has the old name no longer finds it. 409 if the name is taken.
      operationId: rename_collection
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewName'
        required: true
      responses:
        '200':
          description: The collection
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Collection'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/collections/{name}/sync:
    post:
      tags:
      - collections
      summary: Sync a collection now
      description: If a sync is running, another follows it. 409 for a collection that has no `sync`.
      operationId: sync_collection
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      responses:
        '202':
          description: A sync is queued
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Collection'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/collections/{name}/view:
    get:
      tags:
      - collections
      summary: Read a document around a passage, as headings, paragraphs, lists and tables
      operationId: view_document
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      - name: document
        in: query
        description: The document's id.
        required: true
        schema:
          type: string
      - name: source_id
        in: query
        description: The `source.id` of an earlier view. 409 if the document's text is no longer that one.
        required: false
        schema:
          type: string
      - name: start
        in: query
        description: Where the passage to mark starts in the stored text, in code points.
        required: false
        schema:
          type: integer
          minimum: 0
      - name: end
        in: query
        description: At most 100,000 after `start`.
        required: false
        schema:
          type: integer
          minimum: 0
      - name: context
        in: query
        description: 'About how many bytes of text to give on either side of the passage: 20,000 by default, 500,000 at most.'
        required: false
        schema:
          type: integer
          minimum: 0
      responses:
        '200':
          description: The text, with the passage marked
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SourceView'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs:
    get:
      tags:
      - jobs
      summary: List jobs, newest first
      operationId: list_jobs
      parameters:
      - name: status
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/Status'
      - name: batch
        in: query
        required: false
        schema:
          type: string
      - name: schedule
        in: query
        required: false
        schema:
          type: string
      - name: stop_reason
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/StopReason'
      - name: thread
        in: query
        description: The id of any job of a thread.
        required: false
        schema:
          type: string
          format: uuid
      - name: q
        in: query
        description: Only those that have each of these words in their question or report, in any case.
        required: false
        schema:
          type: string
      - name: created_after
        in: query
        description: A time such as `2026-05-01T12:00:00Z`, or a day, which stands for its start in UTC.
        required: false
        schema:
          type: string
      - name: created_before
        in: query
        description: In the same forms.
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: Default 100.
        required: false
        schema:
          type: integer
          maximum: 1000
          minimum: 1
      - name: cursor
        in: query
        required: false
        schema:
          type: string
      - name: metadata.KEY
        in: query
        description: 'With a key of `metadata` for KEY: only jobs where it has this value'
        required: false
        schema:
          type: string
      responses:
        '200':
          description: A page of jobs
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_Job'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
    post:
      tags:
      - jobs
      summary: Submit a question
      operationId: create_job
      parameters:
      - name: Idempotency-Key
        in: header
        description: The same request with the same key returns the job that it first made
        required: false
        schema:
          type: string
      - name: traceparent
        in: header
        description: A W3C trace context for the job's trace to continue
        required: false
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/JobRequest'
        required: true
      responses:
        '202':
          description: The job is stored and will run
          headers:
            Location:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}:
    get:
      tags:
      - jobs
      summary: Poll a job
      operationId: get_job
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: wait
        in: query
        description: Hold the reply for up to this many seconds, until the job ends or needs a person. More than 3600 counts as 3600.
        required: false
        schema:
          type: number
          format: double
          minimum: 0
      responses:
        '200':
          description: The job
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
    delete:
      tags:
      - jobs
      summary: Erase a job
      description: With its plan, events and report, and the pages that only it read. A running job is stopped.
      operationId: delete_job
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '204':
          description: It is gone
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}/approve:
    post:
      tags:
      - steering
      summary: Approve a job's plan
      description: 409 unless the job is awaiting approval.
      operationId: approve_plan
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: '#/components/schemas/PlanApproval'
              - type: 'null'
      responses:
        '200':
          description: The job, queued to run
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}/cancel:
    post:
      tags:
      - jobs
      summary: Cancel a job
      description: It ends at once, with no report. 409 if it has already ended.
      operationId: cancel_job
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: The cancelled job
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}/coverage:
    get:
      tags:
      - results
      summary: Read the coverage and the decision of each iteration
      operationId: get_coverage
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: The iterations so far
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Coverage'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}/diff/{other}:
    get:
      tags:
      - steering
      summary: Compare two jobs
      description: What `other` adds, removes and changes, in subtasks and in claims.
      operationId: diff_jobs
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: other
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: The differences
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Diff'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}/events:
    get:
      tags:
      - results
      summary: List or stream a job's events
      description: 'With `Accept: text/event-stream` they stream until the job ends, starting after `Last-Event-ID`.'
      operationId: list_events
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: limit
        in: query
        description: Default 100.
        required: false
        schema:
          type: integer
          maximum: 1000
          minimum: 1
      - name: cursor
        in: query
        required: false
        schema:
          type: string
      - name: Last-Event-ID
        in: header
        required: false
        schema:
          type:
          - integer
          - 'null'
          format: int32
          minimum: 0
      responses:
        '200':
          description: The events, oldest first
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_Event'
            text/event-stream:
              schema:
                type: string
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}/findings:
    get:
      tags:
      - results
      summary: List a job's verified findings, in plan order
      operationId: list_findings
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: rejected
        in: query
        description: List the findings that failed their checks instead.
        required: false
        schema:
          type: boolean
      - name: subtask
        in: query
        description: Only those of the subtask with this id.
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: Default 100.
        required: false
        schema:
          type: integer
          maximum: 1000
          minimum: 1
      - name: cursor
        in: query
        required: false
        schema:
          type: string
      responses:
        '200':
          description: A page of findings
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_Finding'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}/finish:
    post:
      tags:
      - jobs
      summary: Finish a job early
      description: Research stops, and the report is written from the evidence so far. 409 if the job has already ended.
      operationId: finish_job
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: The job, which may still be writing
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}/pause:
    post:
      tags:
      - jobs
      summary: Pause a job
      description: Its calls in flight are dropped, and made again when it resumes. 409 unless it is queued or running.
      operationId: pause_job
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: The paused job
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}/plan:
    get:
      tags:
      - results
      summary: Read a job's plan
      description: The JSON can be sent back unchanged as the `plan` of a new job.
      operationId: get_plan
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: format
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/PlanFormat'
      - name: version
        in: query
        description: 'The plan as it was when this version was made. Default: as it is now.'
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      responses:
        '200':
          description: The plan
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Plan'
            text/plain:
              schema:
                type: string
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
    put:
      tags:
      - steering
      summary: Edit a job's plan
      description: The job must be paused or awaiting approval, and stays so. Subtasks that have started must be left as they are.
      operationId: edit_plan
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PlanEdit'
        required: true
      responses:
        '200':
          description: The plan, at its new version
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Plan'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}/reject:
    post:
      tags:
      - steering
      summary: Reject a job's plan
      description: With feedback the job plans again. Without, it is cancelled. 409 unless it is awaiting approval.
      operationId: reject_plan
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: '#/components/schemas/PlanRejection'
              - type: 'null'
      responses:
        '200':
          description: The job
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}/report:
    get:
      tags:
      - results
      summary: Read a job's report
      description: |-
        409 until there is one. `html`, `docx` and `pdf` are whole files, which hold each cited passage. A `pdf` is refused
        with 422 `no_font` when the report has a script for which the service has no font. `csv` and `xlsx` give its `output`,
        or else its first table.
      operationId: get_report
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: format
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/ReportFormat'
      responses:
        '200':
          description: The report
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Report'
            text/markdown:
              schema:
                type: string
            text/html:
              schema:
                type: string
            application/vnd.openxmlformats-officedocument.wordprocessingml.document:
              schema:
                type: string
            application/pdf:
              schema:
                type: string
            text/csv:
              schema:
                type: string
            application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
              schema:
                type: string
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}/rerun:
    post:
      tags:
      - steering
      summary: Run a job again
      description: The new job reuses each subtask whose definition, inputs and sources are unchanged. 409 until the job has ended.
      operationId: rerun_job
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: Idempotency-Key
        in: header
        required: false
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: '#/components/schemas/Rerun'
              - type: 'null'
      responses:
        '202':
          description: The new job
          headers:
            Location:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}/resume:
    post:
      tags:
      - jobs
      summary: Resume a job
      description: 409 unless it is paused.
      operationId: resume_job
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: The job, queued again
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}/shares:
    get:
      tags:
      - shares
      summary: List the links to a job's report that still work, oldest first
      operationId: list_shares
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: limit
        in: query
        description: Default 100.
        required: false
        schema:
          type: integer
          maximum: 1000
          minimum: 1
      - name: cursor
        in: query
        required: false
        schema:
          type: string
      responses:
        '200':
          description: A page of links, without their addresses
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_Share'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
    post:
      tags:
      - shares
      summary: Make a link to a job's report
      description: Anyone who has it can read the report and its cited passages, with no key. 409 until there is a report.
      operationId: create_share
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ShareRequest'
        required: true
      responses:
        '201':
          description: The link
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/NewShare'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}/shares/{share_id}:
    delete:
      tags:
      - shares
      summary: Revoke a link
      operationId: revoke_share
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: share_id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '204':
          description: It no longer works
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}/sources:
    get:
      tags:
      - results
      summary: List the sources that a job's subtasks read, in plan order
      operationId: list_sources
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: subtask
        in: query
        description: Only those of the subtask with this id.
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: Default 100.
        required: false
        schema:
          type: integer
          maximum: 1000
          minimum: 1
      - name: cursor
        in: query
        required: false
        schema:
          type: string
      responses:
        '200':
          description: A page of sources
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_SourceInfo'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}/sources/{source_id}:
    get:
      tags:
      - results
      summary: Read the stored text of a source that a job read
      operationId: get_source
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: source_id
        in: path
        required: true
        schema:
          type: string
      responses:
        '200':
          description: The source
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Source'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}/sources/{source_id}/pages/{page}:
    get:
      tags:
      - results
      summary: Draw a page of the PDF that a job read, and find a passage on it
      description: 404 once that version of the file is no longer stored.
      operationId: draw_source_page
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: source_id
        in: path
        required: true
        schema:
          type: string
      - name: page
        in: path
        required: true
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: start
        in: query
        description: Where the passage to mark starts in the stored text, in code points.
        required: false
        schema:
          type: integer
          minimum: 0
      - name: end
        in: query
        description: At most 100,000 after `start`.
        required: false
        schema:
          type: integer
          minimum: 0
      responses:
        '200':
          description: The page, and boxes to lay over it
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DrawnPage'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}/sources/{source_id}/view:
    get:
      tags:
      - results
      summary: Read a job's source around a passage, as headings, paragraphs, lists and tables
      operationId: view_source
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: source_id
        in: path
        required: true
        schema:
          type: string
      - name: start
        in: query
        description: Where the passage to mark starts in the stored text, in code points.
        required: false
        schema:
          type: integer
          minimum: 0
      - name: end
        in: query
        description: At most 100,000 after `start`.
        required: false
        schema:
          type: integer
          minimum: 0
      - name: context
        in: query
        description: 'About how many bytes of text to give on either side of the passage: 20,000 by default, 500,000 at most.'
        required: false
        schema:
          type: integer
          minimum: 0
      responses:
        '200':
          description: The text, with the passage marked
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SourceView'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}/steer:
    post:
      tags:
      - steering
      summary: Add guidance to a job
      description: Every step that starts afterwards sees it. 409 if the job has ended.
      operationId: steer_job
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Steering'
        required: true
      responses:
        '200':
          description: The job
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}/webhooks:
    get:
      tags:
      - webhooks
      summary: List a job's webhooks, oldest first
      operationId: list_webhooks
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: limit
        in: query
        description: Default 100.
        required: false
        schema:
          type: integer
          maximum: 1000
          minimum: 1
      - name: cursor
        in: query
        required: false
        schema:
          type: string
      responses:
        '200':
          description: A page of webhooks
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_Webhook'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/me:
    get:
      tags:
      - access
      summary: Read the caller's tenant and role
      operationId: get_me
      responses:
        '200':
          description: The caller
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Identity'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/schedules:
    get:
      tags:
      - schedules
      summary: List schedules by name
      operationId: list_schedules
      parameters:
      - name: limit
        in: query
        description: Default 100.
        required: false
        schema:
          type: integer
          maximum: 1000
          minimum: 1
      - name: cursor
        in: query
        required: false
        schema:
          type: string
      responses:
        '200':
          description: A page of schedules
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_Schedule'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/schedules/{name}:
    get:
      tags:
      - schedules
      summary: Read a schedule
      operationId: get_schedule
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      responses:
        '200':
          description: The schedule
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Schedule'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
    put:
      tags:
      - schedules
      summary: Create or replace a schedule
      operationId: put_schedule
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ScheduleSettings'
        required: true
      responses:
        '200':
          description: It was replaced
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Schedule'
        '201':
          description: It is new
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Schedule'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
    delete:
      tags:
      - schedules
      summary: Delete a schedule
      description: The jobs of its runs stay.
      operationId: delete_schedule
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      responses:
        '204':
          description: It is gone
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/schedules/{name}/run:
    post:
      tags:
      - schedules
      summary: Run a schedule now
      description: Its next run stays when it was.
      operationId: run_schedule
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      responses:
        '202':
          description: The run is stored
          headers:
            Location:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/search:
    post:
      tags:
      - collections
      summary: Search collections
      description: Documents that meet the query's names, period, file or identifier come first.
      operationId: search
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SearchRequest'
        required: true
      responses:
        '200':
          description: The best passages
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Hits'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/search-providers:
    get:
      tags:
      - jobs
      summary: Read which providers of web search a job can use
      operationId: get_search_providers
      responses:
        '200':
          description: The providers
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SearchProviders'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/webhook-secret:
    get:
      tags:
      - webhooks
      summary: Read the secret that signs this tenant's webhooks
      operationId: get_webhook_secret
      responses:
        '200':
          description: The secret
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WebhookSecret'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/webhook-secret/rotate:
    post:
      tags:
      - webhooks
      summary: Replace the secret
      description: For a day, webhooks are signed with both the new secret and the one before it.
      operationId: rotate_webhook_secret
      responses:
        '200':
          description: The new secret
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WebhookSecret'
        default:
          description: An error
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
components:
  schemas:
    AccessRole:
      type: string
      description: |-
        A `reader` starts and changes nothing. A `member` researches and adds documents. An `admin` also erases and
        manages secrets.
      enum:
      - reader
      - member
      - admin
    Approval:
      type: string
      description: Who must accept a plan before it runs.
      enum:
      - none
      - required
      - critic
    Batch:
      type: object
      required:
      - name
      - total
      - counts
      - usage
      properties:
        name:
          type: string
        total:
          type: integer
          format: int64
          description: Its jobs, not counting those that a retry has replaced.
        counts:
          type: object
          description: By status.
          additionalProperties:
            type: integer
            format: int64
          propertyNames:
            type: string
        usage:
          $ref: '#/components/schemas/Usage'
          description: Of all its jobs, replaced ones too.
        budget:
          oneOf:
          - $ref: '#/components/schemas/Budget'
            description: For all its jobs together.
          - type: 'null'
    BatchName:
      type: object
      required:
      - name
      properties:
        name:
          type: string
    BatchResult:
      type: object
      required:
      - job_id
      - query
      - status
      - rows
      properties:
        job_id:
          type: string
          format: uuid
        query:
          type: string
        status:
          type: string
        error:
          type:
          - string
          - 'null'
        metadata:
          type:
          - object
          - 'null'
        rows:
          type: array
          items:
            type: array
            items:
              $ref: '#/components/schemas/ResultCell'
          description: |-
            The fields of its output, in a row for each item if it has a list of objects. With no output, its answer.
            Empty until it has a report.
    BatchSettings:
      type: object
      properties:
        budget:
          oneOf:
          - $ref: '#/components/schemas/Budget'
            description: For all the batch's jobs together, with no default and no `seconds`. Left out, it stays as it is.
          - type: 'null'
        for_each_document:
          oneOf:
          - $ref: '#/components/schemas/JobRequest'
            description: Each document in its `sources` gets a job of this request, which reads that document alone.
          - type: 'null'
      additionalProperties: false
    Boundaries:
      type: object
      description: What a subtask should and should not look into.
      properties:
        in_scope:
          type: array
          items:
            type: string
          default: []
        out_of_scope:
          type: array
          items:
            type: string
          default: []
      additionalProperties: false
    Budget:
      type: object
      properties:
        tokens:
          type:
          - integer
          - 'null'
          format: int64
          description: Model tokens, in and out. One that is read from a cache counts for a tenth. Default 1,000,000.
          minimum: 0
        usd:
          type:
          - number
          - 'null'
          format: double
          description: Dollars, for models and searches. Needs their prices in the configuration.
        seconds:
          type:
          - number
          - 'null'
          format: double
          description: Running time. Time in the queue does not count.
        output_tokens:
          type:
          - integer
          - 'null'
          format: int64
          description: Of those tokens, the ones that models write or think.
          minimum: 0
        searches:
          type:
          - integer
          - 'null'
          format: int64
          description: Searches of the web and of collections.
          minimum: 0
      additionalProperties: false
    Calculation:
      type: object
      required:
      - expression
      - operands
      - value
      properties:
        expression:
          type: string
        operands:
          type: array
          items:
            type: number
            format: double
        value:
          type: number
          format: double
    Cell:
      type: object
      required:
      - citations
      properties:
        text:
          type:
          - string
          - 'null'
          description: Null where nothing was found.
        citations:
          type: array
          items:
            type: integer
            minimum: 0
          description: Ids in the report's `citations`.
    CellCitation:
      type: object
      required:
      - id
      - source
      - quote
      properties:
        id:
          type: integer
          description: Its id in the report's `citations`.
          minimum: 0
        source:
          type: string
          description: The source's address, id or title.
        page:
          type:
          - integer
          - 'null'
          format: int32
          minimum: 0
        quote:
          type: string
    Change:
      type: object
      required:
      - citations
      properties:
        before:
          type:
          - string
          - 'null'
          description: Null for a finding that is new.
        after:
          type:
          - string
          - 'null'
          description: Null for one that is withdrawn.
        citations:
          type: array
          items:
            type: integer
            minimum: 0
          description: For `after`, as ids in the report's `citations`.
    ChangedClaim:
      type: object
      required:
      - before
      - after
      properties:
        before:
          type: string
        after:
          type: string
    ChangedSubtask:
      type: object
      required:
      - id
      - fields
      properties:
        id:
          type: string
        fields:
          type: array
          items:
            type: string
          description: Those of its definition that differ, and `status` or `outputs` if they do.
    Chart:
      type: object
      description: Figures of one unit, from one of the report's tables.
      required:
      - table
      - title
      - is_trend
      - labels
      - series
      properties:
        table:
          type: integer
          description: Its place in the report's `tables`, from 0.
          minimum: 0
        title:
          type: string
        is_trend:
          type: boolean
          description: Its labels are periods.
        labels:
          type: array
          items:
            type: string
        series:
          type: array
          items:
            $ref: '#/components/schemas/Series'
    Citation:
      allOf:
      - $ref: '#/components/schemas/Quotation'
      - type: object
        required:
        - id
        properties:
          id:
            type: integer
            description: The number in brackets in the report's text.
            minimum: 0
    Claim:
      type: object
      required:
      - text
      - kind
      - citations
      properties:
        text:
          type: string
        kind:
          $ref: '#/components/schemas/ClaimKind'
        citations:
          type: array
          items:
            type: integer
            minimum: 0
          description: At most three ids in the report's `citations`. A judgement that rests on the report's other sentences has none.
        further_citations:
          type: array
          items:
            type: integer
            minimum: 0
          description: Any more that it rests on, such as further operands of its arithmetic.
        calculations:
          type: array
          items:
            $ref: '#/components/schemas/Calculation'
          description: The arithmetic behind its figures.
        assumptions:
          type:
          - string
          - 'null'
          description: What an estimate takes for granted, or the figures that the writer chose for advice or an example.
        caveat:
          oneOf:
          - $ref: '#/components/schemas/Notice'
            description: Set when it rests on figures that cannot be compared, or on a source that no longer holds.
          - type: 'null'
    ClaimDiff:
      type: object
      required:
      - added
      - removed
      - changed
      properties:
        added:
          type: array
          items:
            type: string
        removed:
          type: array
          items:
            type: string
        changed:
          type: array
          items:
            $ref: '#/components/schemas/ChangedClaim'
    ClaimKind:
      type: string
      enum:
      - fact
      - inference
      - estimate
      - judgement
    Collection:
      type: object
      required:
      - name
      - version
      - documents
      - created_at
      properties:
        name:
          type: string
        version:
          type: integer
          format: int64
          description: Raised by each change. A job searches the version that it was submitted at.
        documents:
          type: integer
          format: int64
          description: How many it holds.
        created_at:
          $ref: '#/components/schemas/Timestamp'
        indexing:
          $ref: '#/components/schemas/Count'
          description: In documents. Only when one collection is read, and this node is building its index. Searches wait for that.
        embedding:
          $ref: '#/components/schemas/Count'
          description: In passages that can be found by meaning. Only when one collection is read, and this node has started on its vectors.
        sync:
          oneOf:
          - $ref: '#/components/schemas/SyncStatus'
            description: Null unless it keeps itself current.
          - type: 'null'
    CollectionSettings:
      type: object
      properties:
        sync:
          oneOf:
          - $ref: '#/components/schemas/SyncSettings'
            description: Only for an admin. New settings start a sync. Null ends syncing, and keeps the documents. Left out, it stays as it is.
          - type: 'null'
      additionalProperties: false
    Conditions:
      type: object
      description: Maps a metadata key to a value, a list of values, or `{gte, lte}`. A document must meet each.
    Confidence:
      type: string
      enum:
      - low
      - medium
      - high
    Conflict:
      allOf:
      - $ref: '#/components/schemas/Notice'
      - type: object
        required:
        - requirement
        - citations
        properties:
          requirement:
            type: string
          citations:
            type: array
            items:
              type: integer
              minimum: 0
            description: The passages on each side, as ids in the report's `citations`.
      description: Sources that give different answers to one question.
    Count:
      type: object
      required:
      - done
      - total
      properties:
        done:
          type: integer
          minimum: 0
        total:
          type: integer
          minimum: 0
    Coverage:
      type: object
      required:
      - target
      - iterations
      properties:
        target:
          type: number
          format: double
        iterations:
          type: array
          items:
            $ref: '#/components/schemas/Iteration'
    Depth:
      type: string
      description: How much is read, and how much evidence meets a requirement.
      enum:
      - quick
      - standard
      - deep
    Diff:
      type: object
      required:
      - subtasks
      - claims
      properties:
        subtasks:
          $ref: '#/components/schemas/SubtaskDiff'
        claims:
          $ref: '#/components/schemas/ClaimDiff'
          description: A job with no report has no claims.
    Document:
      type: object
      required:
      - id
      - title
      - sha256
      - metadata
      - warnings
      properties:
        id:
          type: string
        title:
          type: string
        url:
          type:
          - string
          - 'null'
        published:
          type:
          - string
          - 'null'
          format: date
        sha256:
          type: string
          description: The SHA-256 of the file or text that was uploaded.
        origin:
          type:
          - string
          - 'null'
          description: The label that it was uploaded with.
        part_of:
          type:
          - string
          - 'null'
          description: The id of the archive, mailbox or message that it was uploaded in.
        metadata:
          type: object
          description: What it says of itself, and what was attached to it.
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/Notice'
          description: What of its file was not read, or may have been misread.
    DocumentInput:
      type: object
      required:
      - text
      properties:
        id:
          type:
          - string
          - 'null'
          description: 'It replaces an earlier document with this id. Default: derived from the text.'
        title:
          type:
          - string
          - 'null'
        text:
          type: string
          description: Markdown or plain text.
        url:
          type:
          - string
          - 'null'
        metadata:
          type:
          - object
          - 'null'
          description: Up to 64 KiB. It is added to the fields at the head of the text, and overrules them.
      additionalProperties: false
    DocumentPage:
      type: object
      required:
      - page
      - start
      - end
      - margins
      properties:
        page:
          type: integer
          format: int32
          minimum: 0
        start:
          type: integer
          minimum: 0
        end:
          type: integer
          minimum: 0
        margins:
          type: string
          description: Its running headers, footers and page number, which are not in the text.
    DocumentText:
      allOf:
      - $ref: '#/components/schemas/Document'
      - type: object
        required:
        - text
        - pages
        - outline
        properties:
          text:
            type: string
            description: Markdown. Offsets into it count Unicode code points.
          pages:
            type: array
            items:
              $ref: '#/components/schemas/DocumentPage'
            description: Empty for a format that has none.
          outline:
            type: array
            items:
              $ref: '#/components/schemas/Heading'
    DrawnPage:
      type: object
      required:
      - image
      - width
      - height
      - is_incomplete
      - placement
      - boxes
      properties:
        image:
          type: string
          description: A `data:` URL of a PNG or a JPEG that the service drew.
        width:
          type: integer
          format: int32
          description: In pixels.
          minimum: 0
        height:
          type: integer
          format: int32
          minimum: 0
        is_incomplete:
          type: boolean
          description: Some of the page could not be drawn.
        placement:
          $ref: '#/components/schemas/Placement'
        boxes:
          type: array
          items:
            $ref: '#/components/schemas/Highlight'
    Event:
      type: object
      description: An entry in a job's history.
      required:
      - seq
      - type
      - at
      - data
      properties:
        seq:
          type: integer
          format: int32
          description: From 1, without holes.
          minimum: 0
        type:
          type: string
          description: Such as `plan.created`, `subtask.started` or `job.completed`. Expect new values.
        at:
          $ref: '#/components/schemas/Timestamp'
        data:
          type: object
    Excerpt:
      type: object
      required:
      - blocks
      - has_more_before
      - has_more_after
      properties:
        blocks:
          type: array
          items:
            $ref: '#/components/schemas/TextBlock'
        has_more_before:
          type: boolean
        has_more_after:
          type: boolean
    FailedFile:
      allOf:
      - $ref: '#/components/schemas/Notice'
      - type: object
        required:
        - id
        properties:
          id:
            type: string
    FieldResult:
      type: object
      required:
      - status
      - citations
      properties:
        status:
          $ref: '#/components/schemas/FieldStatus'
        citations:
          type: array
          items:
            type: integer
            minimum: 0
          description: Ids in the report's `citations`.
    FieldStatus:
      type: string
      enum:
      - found
      - not_found
      - conflict
      - skipped
      - error
    Finding:
      type: object
      required:
      - id
      - subtask_id
      - requirement
      - claim
      - spans
      - calculations
      properties:
        id:
          type: string
        subtask_id:
          type: string
        requirement:
          type: string
          description: The product that it serves.
        claim:
          type: string
        answer:
          type:
          - string
          - 'null'
        spans:
          type: array
          items:
            $ref: '#/components/schemas/Quotation'
        calculations:
          type: array
          items:
            $ref: '#/components/schemas/Calculation'
        rejection:
          oneOf:
          - $ref: '#/components/schemas/Notice'
            description: Why it does not count. Null for a verified finding.
          - type: 'null'
    Gap:
      type: object
      description: Something that the job should have found, and has not.
      required:
      - code
      - message
      - requirement
      - critical
      properties:
        code:
          type: string
          description: Why it is open, such as `unanswered`, `search_failed` or `missing_input`.
        message:
          type: string
        requirement:
          type: string
          description: The name that a gap subtask's `target_gap` refers to.
        critical:
          type: boolean
    Heading:
      type: object
      required:
      - heading
      - level
      - start
      properties:
        heading:
          type: string
        level:
          type: integer
          format: int32
          minimum: 0
        start:
          type: integer
          minimum: 0
        page:
          type:
          - integer
          - 'null'
          format: int32
          minimum: 0
    Health:
      type: object
      required:
      - status
      properties:
        status:
          type: string
    Highlight:
      type: object
      description: In shares of the image's width and height, from its top left.
      required:
      - left
      - top
      - width
      - height
      properties:
        left:
          type: number
          format: float
        top:
          type: number
          format: float
        width:
          type: number
          format: float
        height:
          type: number
          format: float
    Hit:
      type: object
      description: '`text` equals the document''s `text[start:end]`, counted in Unicode code points. It lies on one page.'
      required:
      - collection
      - document_id
      - title
      - heading
      - text
      - start
      - end
      - score
      properties:
        collection:
          type: string
        document_id:
          type: string
        title:
          type: string
        status:
          type:
          - string
          - 'null'
          description: '`withdrawn`, `rejected`, `superseded` or the like, if the document says that it no longer holds.'
        page:
          type:
          - integer
          - 'null'
          format: int32
          minimum: 0
        heading:
          type: string
          description: Those that it stands under, from the top.
        text:
          type: string
        start:
          type: integer
          minimum: 0
        end:
          type: integer
          minimum: 0
        score:
          type: number
          format: double
          description: It compares only with the others of one reply.
    Hits:
      type: object
      required:
      - items
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Hit'
          description: Best first.
    Identity:
      type: object
      required:
      - tenant
      - role
      - name
      properties:
        tenant:
          type: string
        role:
          $ref: '#/components/schemas/AccessRole'
        name:
          type:
          - string
          - 'null'
          description: That of a person who has signed in. Null with a key, and with none.
    Interval:
      oneOf:
      - type: integer
        format: int64
        minimum: 0
      - type: string
      description: Seconds, or a time such as `15m`, `6h` or `7d`.
    Iteration:
      type: object
      description: One round of research, and the decision that ended it.
      required:
      - iteration
      - coverage
      - evidence_coverage
      - critical_gaps
      - optional_gaps
      - should_continue
      - confidence
      - rules
      properties:
        iteration:
          type: integer
          format: int32
          minimum: 0
        coverage:
          type: number
          format: double
          description: '`evidence_coverage`, or `model_coverage` if that is lower and the model named a gap.'
        evidence_coverage:
          type: number
          format: double
          description: The share of requirements that verified findings meet.
        model_coverage:
          type:
          - number
          - 'null'
          format: double
        model_should_continue:
          type:
          - boolean
          - 'null'
          description: What the model advised. It decides nothing.
        critical_gaps:
          type: array
          items:
            $ref: '#/components/schemas/Gap'
        optional_gaps:
          type: array
          items:
            $ref: '#/components/schemas/Gap'
        should_continue:
          type: boolean
        confidence:
          $ref: '#/components/schemas/Confidence'
        rules:
          type: array
          items:
            $ref: '#/components/schemas/Rule'
          description: Every rule that applied. The first one decided.
    Job:
      type: object
      required:
      - id
      - query
      - status
      - analyst
      - models
      - strategy
      - iteration
      - progress
      - usage
      - budget
      - running_seconds
      - warnings
      - trace_id
      - hosts
      - thread
      - created_at
      - updated_at
      properties:
        id:
          type: string
          format: uuid
        query:
          type: string
        status:
          $ref: '#/components/schemas/Status'
        phase:
          oneOf:
          - $ref: '#/components/schemas/Phase'
            description: Null unless the job is running.
          - type: 'null'
        waiting:
          oneOf:
          - $ref: '#/components/schemas/Wait'
            description: What holds it up. Null unless something has for some seconds.
          - type: 'null'
        analyst:
          type: string
          description: '`builtin` or `model`.'
        models:
          type: object
          description: The model of each role, and `encoders` if the local ones are on.
          additionalProperties:
            type: string
          propertyNames:
            type: string
        strategy:
          $ref: '#/components/schemas/Strategy'
          description: '`auto` until there is a plan, then the strategy in use.'
        iteration:
          type: integer
          format: int32
          minimum: 0
        coverage:
          type:
          - number
          - 'null'
          format: double
          description: Null until the first evaluation.
        stop_reason:
          oneOf:
          - $ref: '#/components/schemas/StopReason'
          - type: 'null'
        progress:
          $ref: '#/components/schemas/Progress'
        usage:
          $ref: '#/components/schemas/JobUsage'
        budget:
          $ref: '#/components/schemas/Budget'
          description: The caps that apply, the default one included.
        running_seconds:
          type: number
          format: double
          description: What `budget.seconds` is held against.
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/Notice'
        error:
          oneOf:
          - $ref: '#/components/schemas/Notice'
            description: Why the job failed.
          - type: 'null'
        trace_id:
          type: string
        trace_url:
          type:
          - string
          - 'null'
          description: The trace in Jaeger, when `INQUIRO_JAEGER_URL` is set.
        hosts:
          type: array
          items:
            type: string
          description: The outside hosts that the job contacts, beside those of the pages that its searches find.
        batch:
          type:
          - string
          - 'null'
        schedule:
          type:
          - string
          - 'null'
          description: The schedule that it is a run of.
        scheduled_for:
          oneOf:
          - $ref: '#/components/schemas/Timestamp'
            description: When that run was due. Null for one that a person started.
          - type: 'null'
        parent:
          type:
          - string
          - 'null'
          format: uuid
          description: The job that it follows up on, or rewrites.
        thread:
          type: string
          format: uuid
          description: The first job of its thread, which may be itself.
        rerun_of:
          type:
          - string
          - 'null'
          format: uuid
        metadata:
          type:
          - object
          - 'null'
        created_at:
          $ref: '#/components/schemas/Timestamp'
        started_at:
          oneOf:
          - $ref: '#/components/schemas/Timestamp'
          - type: 'null'
        updated_at:
          $ref: '#/components/schemas/Timestamp'
        finished_at:
          oneOf:
          - $ref: '#/components/schemas/Timestamp'
          - type: 'null'
    JobRequest:
      type: object
      required:
      - query
      properties:
        query:
          type: string
          description: The question.
          minLength: 1
        context:
          type:
          - string
          - 'null'
          description: Background for the planner and the writer, such as who the report is for.
        private_context:
          type:
          - string
          - 'null'
          description: 'Background that is treated like the text of a collection: no web search is made from it.'
        sources:
          oneOf:
          - $ref: '#/components/schemas/Sources'
            description: When given, only what is listed is used. Otherwise every configured web provider, else Wikipedia.
          - type: 'null'
        strategy:
          $ref: '#/components/schemas/Strategy'
        depth:
          $ref: '#/components/schemas/Depth'
        strict_waves:
          type: boolean
          description: Hold each wave until the one before it has finished.
        max_parallel:
          type:
          - integer
          - 'null'
          format: int32
          description: Subtasks at once. Default 5.
          minimum: 0
        max_iterations:
          type:
          - integer
          - 'null'
          format: int32
          description: Default 3, or 1 at depth `quick`, or 6 at depth `deep` and for strategy `incremental`.
          minimum: 0
        coverage_target:
          type:
          - number
          - 'null'
          format: double
          description: From 0 to 1. Default 0.85.
        budget:
          $ref: '#/components/schemas/Budget'
        report:
          $ref: '#/components/schemas/ReportOptions'
        objective:
          $ref: '#/components/schemas/Objective'
        approval:
          $ref: '#/components/schemas/Approval'
        language:
          type:
          - string
          - 'null'
          description: 'The language in which a model writes the report. Default: that of the question.'
        output_schema:
          type:
          - object
          - 'null'
          description: |-
            A JSON Schema of an object. Each field is researched, and is null in the report's `output` without evidence.
            In a list of objects the first property names each item, and the others are researched for each.
        webhook_url:
          type:
          - string
          - 'null'
          description: Gets a signed POST when the job ends or awaits approval.
        batch:
          type:
          - string
          - 'null'
          description: The name of a batch, whose jobs can be followed, cancelled, retried and exported together.
        metadata:
          type:
          - object
          - 'null'
          description: Stored and returned as it is.
        parent:
          type:
          - string
          - 'null'
          format: uuid
          description: The job that this one follows up on, or rewrites. It gives the sources, context, depth, language and budget that are left out here.
        plan:
          oneOf:
          - $ref: '#/components/schemas/PlanInput'
            description: Replaces the decomposer.
          - type: 'null'
      additionalProperties: false
    JobUsage:
      allOf:
      - $ref: '#/components/schemas/Usage'
      - type: object
        required:
        - by_role
        - unpriced
        properties:
          by_role:
            type: object
            additionalProperties:
              $ref: '#/components/schemas/Usage'
            propertyNames:
              type: string
          unpriced:
            type: array
            items:
              type: string
            description: The models and paid providers that have no price, and that `usd` therefore leaves out.
    Mode:
      type: string
      enum:
      - simple
      - standard
      - complex
    NewName:
      type: object
      required:
      - name
      properties:
        name:
          type: string
          maxLength: 100
          minLength: 1
      additionalProperties: false
    NewShare:
      allOf:
      - $ref: '#/components/schemas/Share'
      - type: object
        required:
        - url
        properties:
          url:
            type: string
            description: It is not stored, so it cannot be shown again.
    NotFound:
      type: object
      required:
      - requirement
      - searched
      - nearest
      properties:
        requirement:
          type: string
        searched:
          type: array
          items:
            type: string
        nearest:
          type: array
          items:
            type: integer
            minimum: 0
          description: The passages that came closest, as ids in the report's `citations`. They are not an answer.
    Notice:
      type: object
      description: A warning or an error.
      required:
      - code
      - message
      properties:
        code:
          type: string
          description: For programs. Expect new values.
        message:
          type: string
          description: For people.
    Notify:
      type: string
      enum:
      - always
      - on_change
    Objective:
      type: object
      description: What the answer is judged by. The work cannot change it.
      properties:
        must_answer:
          type: array
          items:
            type: string
          description: Questions that are critical gaps for as long as they are open.
          default: []
        min_sources:
          type: integer
          format: int32
          description: The number of different sources that the evidence must come from.
          default: 0
          minimum: 0
      additionalProperties: false
    Original:
      type: string
      description: |-
        What there is of the file behind a text. Only a `pdf` has pages to draw. `gone`: the document that the job read has
        been removed or replaced. `not_kept`: it was fetched, posted as text, or stored by a version that kept no files.
      enum:
      - pdf
      - other_format
      - not_kept
      - gone
    Page_BatchName:
      type: object
      required:
      - items
      properties:
        items:
          type: array
          items:
            type: object
            required:
            - name
            properties:
              name:
                type: string
        next_cursor:
          type:
          - string
          - 'null'
          description: Send it as `cursor` for the next page. Null on the last one.
    Page_BatchResult:
      type: object
      required:
      - items
      properties:
        items:
          type: array
          items:
            type: object
            required:
            - job_id
            - query
            - status
            - rows
            properties:
              job_id:
                type: string
                format: uuid
              query:
                type: string
              status:
                type: string
              error:
                type:
                - string
                - 'null'
              metadata:
                type:
                - object
                - 'null'
              rows:
                type: array
                items:
                  type: array
                  items:
                    $ref: '#/components/schemas/ResultCell'
                description: |-
                  The fields of its output, in a row for each item if it has a list of objects. With no output, its answer.
                  Empty until it has a report.
        next_cursor:
          type:
          - string
          - 'null'
          description: Send it as `cursor` for the next page. Null on the last one.
    Page_Collection:
      type: object
      required:
      - items
      properties:
        items:
          type: array
          items:
            type: object
            required:
            - name
            - version
            - documents
            - created_at
            properties:
              name:
                type: string
              version:
                type: integer
                format: int64
                description: Raised by each change. A job searches the version that it was submitted at.
              documents:
                type: integer
                format: int64
                description: How many it holds.
              created_at:
                $ref: '#/components/schemas/Timestamp'
              indexing:
                $ref: '#/components/schemas/Count'
                description: In documents. Only when one collection is read, and this node is building its index. Searches wait for that.
              embedding:
                $ref: '#/components/schemas/Count'
                description: In passages that can be found by meaning. Only when one collection is read, and this node has started on its vectors.
              sync:
                oneOf:
                - $ref: '#/components/schemas/SyncStatus'
                  description: Null unless it keeps itself current.
                - type: 'null'
        next_cursor:
          type:
          - string
          - 'null'
          description: Send it as `cursor` for the next page. Null on the last one.
    Page_Document:
      type: object
      required:
      - items
      properties:
        items:
          type: array
          items:
            type: object
            required:
            - id
            - title
            - sha256
            - metadata
            - warnings
            properties:
              id:
                type: string
              title:
                type: string
              url:
                type:
                - string
                - 'null'
              published:
                type:
                - string
                - 'null'
                format: date
              sha256:
                type: string
                description: The SHA-256 of the file or text that was uploaded.
              origin:
                type:
                - string
                - 'null'
                description: The label that it was uploaded with.
              part_of:
                type:
                - string
                - 'null'
                description: The id of the archive, mailbox or message that it was uploaded in.
              metadata:
                type: object
                description: What it says of itself, and what was attached to it.
              warnings:
                type: array
                items:
                  $ref: '#/components/schemas/Notice'
                description: What of its file was not read, or may have been misread.
        next_cursor:
          type:
          - string
          - 'null'
          description: Send it as `cursor` for the next page. Null on the last one.
    Page_Event:
      type: object
      required:
      - items
      properties:
        items:
          type: array
          items:
            type: object
            description: An entry in a job's history.
            required:
            - seq
            - type
            - at
            - data
            properties:
              seq:
                type: integer
                format: int32
                description: From 1, without holes.
                minimum: 0
              type:
                type: string
                description: Such as `plan.created`, `subtask.started` or `job.completed`. Expect new values.
              at:
                $ref: '#/components/schemas/Timestamp'
              data:
                type: object
        next_cursor:
          type:
          - string
          - 'null'
          description: Send it as `cursor` for the next page. Null on the last one.
    Page_Finding:
      type: object
      required:
      - items
      properties:
        items:
          type: array
          items:
            type: object
            required:
            - id
            - subtask_id
            - requirement
            - claim
            - spans
            - calculations
            properties:
              id:
                type: string
              subtask_id:
                type: string
              requirement:
                type: string
                description: The product that it serves.
              claim:
                type: string
              answer:
                type:
                - string
                - 'null'
              spans:
                type: array
                items:
                  $ref: '#/components/schemas/Quotation'
              calculations:
                type: array
                items:
                  $ref: '#/components/schemas/Calculation'
              rejection:
                oneOf:
                - $ref: '#/components/schemas/Notice'
                  description: Why it does not count. Null for a verified finding.
                - type: 'null'
        next_cursor:
          type:
          - string
          - 'null'
          description: Send it as `cursor` for the next page. Null on the last one.
    Page_Job:
      type: object
      required:
      - items
      properties:
        items:
          type: array
          items:
            type: object
            required:
            - id
            - query
            - status
            - analyst
            - models
            - strategy
            - iteration
            - progress
            - usage
            - budget
            - running_seconds
            - warnings
            - trace_id
            - hosts
            - thread
            - created_at
            - updated_at
            properties:
              id:
                type: string
                format: uuid
              query:
                type: string
              status:
                $ref: '#/components/schemas/Status'
              phase:
                oneOf:
                - $ref: '#/components/schemas/Phase'
                  description: Null unless the job is running.
                - type: 'null'
              waiting:
                oneOf:
                - $ref: '#/components/schemas/Wait'
                  description: What holds it up. Null unless something has for some seconds.
                - type: 'null'
              analyst:
                type: string
                description: '`builtin` or `model`.'
              models:
                type: object
                description: The model of each role, and `encoders` if the local ones are on.
                additionalProperties:
                  type: string
                propertyNames:
                  type: string
              strategy:
                $ref: '#/components/schemas/Strategy'
                description: '`auto` until there is a plan, then the strategy in use.'
              iteration:
                type: integer
                format: int32
                minimum: 0
              coverage:
                type:
                - number
                - 'null'
                format: double
                description: Null until the first evaluation.
              stop_reason:
                oneOf:
                - $ref: '#/components/schemas/StopReason'
                - type: 'null'
              progress:
                $ref: '#/components/schemas/Progress'
              usage:
                $ref: '#/components/schemas/JobUsage'
              budget:
                $ref: '#/components/schemas/Budget'
                description: The caps that apply, the default one included.
              running_seconds:
                type: number
                format: double
                description: What `budget.seconds` is held against.
              warnings:
                type: array
                items:
                  $ref: '#/components/schemas/Notice'
              error:
                oneOf:
                - $ref: '#/components/schemas/Notice'
                  description: Why the job failed.
                - type: 'null'
              trace_id:
                type: string
              trace_url:
                type:
                - string
                - 'null'
                description: The trace in Jaeger, when `INQUIRO_JAEGER_URL` is set.
              hosts:
                type: array
                items:
                  type: string
                description: The outside hosts that the job contacts, beside those of the pages that its searches find.
              batch:
                type:
                - string
                - 'null'
              schedule:
                type:
                - string
                - 'null'
                description: The schedule that it is a run of.
              scheduled_for:
                oneOf:
                - $ref: '#/components/schemas/Timestamp'
                  description: When that run was due. Null for one that a person started.
                - type: 'null'
              parent:
                type:
                - string
                - 'null'
                format: uuid
                description: The job that it follows up on, or rewrites.
              thread:
                type: string
                format: uuid
                description: The first job of its thread, which may be itself.
              rerun_of:
                type:
                - string
                - 'null'
                format: uuid
              metadata:
                type:
                - object
                - 'null'
              created_at:
                $ref: '#/components/schemas/Timestamp'
              started_at:
                oneOf:
                - $ref: '#/components/schemas/Timestamp'
                - type: 'null'
              updated_at:
                $ref: '#/components/schemas/Timestamp'
              finished_at:
                oneOf:
                - $ref: '#/components/schemas/Timestamp'
                - type: 'null'
        next_cursor:
          type:
          - string
          - 'null'
          description: Send it as `cursor` for the next page. Null on the last one.
    Page_Schedule:
      type: object
      required:
      - items
      properties:
        items:
          type: array
          items:
            type: object
            required:
            - name
            - cron
            - timezone
            - request
            - notify
            - created_at
            properties:
              name:
                type: string
              cron:
                type: string
              timezone:
                type: string
              request:
                $ref: '#/components/schemas/JobRequest'
              notify:
                $ref: '#/components/schemas/Notify'
              next_at:
                oneOf:
                - $ref: '#/components/schemas/Timestamp'
                  description: Null when no time is left.
                - type: 'null'
              last_run:
                type:
                - string
                - 'null'
                format: uuid
                description: The job of its latest run.
              last_status:
                type:
                - string
                - 'null'
              error:
                oneOf:
                - $ref: '#/components/schemas/Notice'
                  description: Why the run that is due has not started. It is tried again.
                - type: 'null'
              created_at:
                $ref: '#/components/schemas/Timestamp'
        next_cursor:
          type:
          - string
          - 'null'
          description: Send it as `cursor` for the next page. Null on the last one.
    Page_Share:
      type: object
      required:
      - items
      properties:
        items:
          type: array
          items:
            type: object
            required:
            - id
            - created_at
            - expires_at
            properties:
              id:
                type: string
                format: uuid
              created_at:
                $ref: '#/components/schemas/Timestamp'
              expires_at:
                $ref: '#/components/schemas/Timestamp'
        next_cursor:
          type:
          - string
          - 'null'
          description: Send it as `cursor` for the next page. Null on the last one.
    Page_SourceInfo:
      type: object
      required:
      - items
      properties:
        items:
          type: array
          items:
            type: object
            required:
            - id
            - title
            - is_snippet
            properties:
              id:
                type: string
              title:
                type: string
              url:
                type:
                - string
                - 'null'
              document_id:
                type:
                - string
                - 'null'
                description: Its id in a collection, or at its connector.
              connector:
                type:
                - string
                - 'null'
              published:
                type:
                - string
                - 'null'
                format: date
              publisher:
                type:
                - string
                - 'null'
                description: The site's own name for itself, or else its host.
              status:
                type:
                - string
                - 'null'
                description: '`withdrawn`, `rejected`, `superseded` or the like, if it says that it no longer holds.'
              is_snippet:
                type: boolean
                description: The page could not be read, so the text is only what a search engine showed of it.
              is_derivation:
                type: boolean
                description: The text is the record of a script or a calculation that the job itself ran.
              warnings:
                type: array
                items:
                  $ref: '#/components/schemas/Notice'
                description: What of its file was not read, or may have been misread.
        next_cursor:
          type:
          - string
          - 'null'
          description: Send it as `cursor` for the next page. Null on the last one.
    Page_Webhook:
      type: object
      required:
      - items
      properties:
        items:
          type: array
          items:
            type: object
            required:
            - id
            - type
            - attempts
            properties:
              id:
                type: string
                description: Its `webhook-id` header.
              type:
                type: string
              attempts:
                type: integer
                format: int32
              delivered_at:
                oneOf:
                - $ref: '#/components/schemas/Timestamp'
                - type: 'null'
              next_attempt_at:
                oneOf:
                - $ref: '#/components/schemas/Timestamp'
                  description: Null once it has been delivered or given up.
                - type: 'null'
              last_error:
                type:
                - string
                - 'null'
        next_cursor:
          type:
          - string
          - 'null'
          description: Send it as `cursor` for the next page. Null on the last one.
    Phase:
      type: string
      enum:
      - planning
      - researching
      - writing
      - evaluating
    Placement:
      type: string
      description: 'How much of the passage''s words on a page were found there. `elsewhere`: it has none on this page.'
      enum:
      - whole
      - part
      - unplaced
      - elsewhere
    Plan:
      type: object
      required:
      - version
      - reason
      - questions
      - guidance
      - mode
      - complexity
      - overlap
      - warnings
      - subtasks
      properties:
        version:
          type: integer
          format: int32
          description: 0 until there is a plan, and raised whenever it changes.
          minimum: 0
        reason:
          type: string
          description: Why this version was made.
        questions:
          type: array
          items:
            type: string
          description: The planner's questions to the person who approves it.
        guidance:
          type: array
          items:
            type: string
          description: 'What people have told the job, oldest first: guidance, feedback and answers. A rerun keeps it.'
        mode:
          $ref: '#/components/schemas/Mode'
        complexity:
          type: number
          format: double
          description: From 0 to 1.
        overlap:
          type: number
          format: double
          description: The share of verified findings that repeat an earlier subtask's.
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/Notice'
        subtasks:
          type: array
          items:
            $ref: '#/components/schemas/Subtask'
    PlanApproval:
      type: object
      properties:
        version:
          type:
          - integer
          - 'null'
          format: int32
          description: The version of the plan that was read. 409 if it is no longer the current one.
          default: null
          minimum: 0
        answers:
          type: array
          items:
            type: string
          description: To the plan's `questions`, in order.
          default: []
      additionalProperties: false
    PlanEdit:
      allOf:
      - $ref: '#/components/schemas/PlanInput'
      - type: object
        properties:
          version:
            type:
            - integer
            - 'null'
            format: int32
            description: The version of the plan that was read. 409 if it is no longer the current one.
            minimum: 0
    PlanFormat:
      type: string
      enum:
      - json
      - checklist
      - mermaid
    PlanInput:
      type: object
      required:
      - subtasks
      properties:
        subtasks:
          type: array
          items:
            $ref: '#/components/schemas/SubtaskSpec'
          minItems: 1
    PlanRejection:
      type: object
      properties:
        version:
          type:
          - integer
          - 'null'
          format: int32
          description: The version of the plan that was read. 409 if it is no longer the current one.
          default: null
          minimum: 0
        feedback:
          type:
          - string
          - 'null'
          description: What the next plan should do differently.
          default: null
      additionalProperties: false
    Point:
      type: object
      required:
      - value
      - text
      - citations
      properties:
        value:
          type: number
          format: double
        text:
          type: string
          description: The figure as its cell gives it.
        citations:
          type: array
          items:
            type: integer
            minimum: 0
          description: Ids in the report's `citations`.
    Priority:
      type: string
      enum:
      - critical
      - optional
    Problem:
      type: object
      required:
      - type
      - title
      - status
      - detail
      - code
      - message
      properties:
        type:
          type: string
          description: '`urn:inquiro:problem:` and the code.'
        title:
          type: string
        status:
          type: integer
          format: int32
          minimum: 0
        detail:
          type: string
          description: Names the cause.
        code:
          type: string
          description: For programs. Expect new values.
        message:
          type: string
          description: The same as `detail`, so that a problem reads like any other error object.
    Progress:
      type: object
      description: Subtasks that have ended, of all that are planned so far. One that a stop left out does not count as done.
      required:
      - done
      - total
      properties:
        done:
          type: integer
          minimum: 0
        total:
          type: integer
          minimum: 0
    Quotation:
      type: object
      description: '`quote` equals the source''s `text[start:end]`, counted in Unicode code points.'
      required:
      - source_id
      - quote
      - start
      - end
      properties:
        source_id:
          type: string
        quote:
          type: string
        start:
          type: integer
          minimum: 0
        end:
          type: integer
          minimum: 0
        page:
          type:
          - integer
          - 'null'
          format: int32
          description: From 1, in a source that has pages.
          minimum: 0
        row:
          type:
          - string
          - 'null'
          description: 'For a row of a table: the row with its caption and its columns'' names.'
    Removal:
      type: object
      required:
      - ids
      properties:
        ids:
          type: array
          items:
            type: string
          description: One that the collection does not have is passed over.
      additionalProperties: false
    Removed:
      type: object
      required:
      - removed
      properties:
        removed:
          type: integer
          format: int64
          description: How many documents were removed, with those inside archives.
          minimum: 0
    RemovedClaim:
      allOf:
      - $ref: '#/components/schemas/Notice'
      - type: object
        required:
        - text
        properties:
          text:
            type: string
      description: A claim that failed its checks twice.
    Report:
      type: object
      required:
      - markdown
      - claims
      - citations
      - sources
      - gaps
      - conflicts
      - removed_claims
      - confidence
      - output_fields
      - analyst
      properties:
        title:
          type: string
          description: The writer's, or else the question. Empty in a report of release 1.
        summary:
          type: string
          description: The opening, which gives the answer and its reasons, as plain text. Empty if it has none.
        answer:
          type:
          - string
          - 'null'
          description: A few words, when the question has such an answer and it passed the checks.
        markdown:
          type: string
        language:
          type: string
          description: The ISO 639-1 code of the language of its fixed wording.
        claims:
          type: array
          items:
            $ref: '#/components/schemas/Claim'
          description: Its sentences, in order.
        tables:
          type: array
          items:
            $ref: '#/components/schemas/Table'
          description: The writer's tables, a comparison of entities by aspects, or the table that was asked for.
        charts:
          type: array
          items:
            $ref: '#/components/schemas/Chart'
        citations:
          type: array
          items:
            $ref: '#/components/schemas/Citation'
        sources:
          type: array
          items:
            $ref: '#/components/schemas/SourceInfo'
          description: The cited sources, then others that were read, most useful first.
        gaps:
          type: array
          items:
            $ref: '#/components/schemas/Gap'
        not_found:
          type: array
          items:
            $ref: '#/components/schemas/NotFound'
          description: For each gap that nothing answers, what was tried.
        conflicts:
          type: array
          items:
            $ref: '#/components/schemas/Conflict'
        removed_claims:
          type: array
          items:
            $ref: '#/components/schemas/RemovedClaim'
        notes:
          type: array
          items:
            $ref: '#/components/schemas/Notice'
          description: What else a reader should know, such as why the report is shorter than was asked for.
        words:
          type: integer
          description: Its length, without the gaps and sources.
          minimum: 0
        confidence:
          $ref: '#/components/schemas/Confidence'
        confidence_reason:
          oneOf:
          - $ref: '#/components/schemas/Notice'
            description: Why, in a line. Null in a report of release 1.
          - type: 'null'
        output:
          type:
          - object
          - 'null'
          description: Shaped like `output_schema`, with null for each field that has no evidence. Null without a schema.
        output_fields:
          type: object
          description: By JSON pointer into `output`.
          additionalProperties:
            $ref: '#/components/schemas/FieldResult'
          propertyNames:
            type: string
        changes:
          oneOf:
          - $ref: '#/components/schemas/ReportChanges'
            description: Null unless the job is a run of a schedule.
          - type: 'null'
        analyst:
          type: string
          description: '`builtin` or `model`.'
    ReportChanges:
      type: object
      required:
      - added
      - changed
      - removed
      properties:
        since:
          type:
          - string
          - 'null'
          description: The job that it was compared with. Null for a first run, whose lists are empty.
        added:
          type: array
          items:
            $ref: '#/components/schemas/Change'
        changed:
          type: array
          items:
            $ref: '#/components/schemas/Change'
        removed:
          type: array
          items:
            $ref: '#/components/schemas/Change'
    ReportFormat:
      type: string
      enum:
      - json
      - markdown
      - html
      - docx
      - pdf
      - csv
      - xlsx
    ReportOptions:
      type: object
      properties:
        words:
          type:
          - integer
          - 'null'
          format: int32
          description: The length to aim for, without the source list. A report is never padded to reach it.
          default: null
          maximum: 50000
          minimum: 20
        outline:
          type: array
          items:
            type: string
          description: The headings of its sections, in order.
          default: []
        instructions:
          type:
          - string
          - 'null'
          description: For the writer, such as "Include a table."
          default: null
      additionalProperties: false
    Rerun:
      type: object
      description: With no field given, the plan runs as it was, and only what failed, was skipped or is out of date is done again.
      properties:
        plan:
          oneOf:
          - $ref: '#/components/schemas/PlanInput'
            description: The edited plan.
          - type: 'null'
          default: null
        query:
          type:
          - string
          - 'null'
          description: A follow-up question. The planner adds what the earlier findings leave open.
          default: null
        refresh:
          type: array
          items:
            type: string
          description: Ids of subtasks to run again although nothing about them has changed.
          default: []
        share_with_web:
          type: boolean
          description: Sets `sources.share_with_web` for the new job.
          default: false
        budget:
          $ref: '#/components/schemas/Budget'
          description: Each cap that is given takes the place of the earlier job's.
          default:
            tokens: null
            usd: null
            seconds: null
      additionalProperties: false
    ResultCell:
      type: object
      required:
      - column
      - value
      - status
      - citations
      properties:
        column:
          type: string
        value:
          description: Null unless it was found.
        status:
          $ref: '#/components/schemas/FieldStatus'
        citations:
          type: array
          items:
            $ref: '#/components/schemas/CellCitation'
    Rule:
      type: string
      description: The guardrails, in the order in which they win.
      enum:
      - finished_early
      - coverage_met
      - budget_exhausted
      - max_iterations
      - low_first_pass
      - critical_gaps
      - below_target
      - thin_synthesis
    Schedule:
      type: object
      required:
      - name
      - cron
      - timezone
      - request
      - notify
      - created_at
      properties:
        name:
          type: string
        cron:
          type: string
        timezone:
          type: string
        request:
          $ref: '#/components/schemas/JobRequest'
        notify:
          $ref: '#/components/schemas/Notify'
        next_at:
          oneOf:
          - $ref: '#/components/schemas/Timestamp'
            description: Null when no time is left.
          - type: 'null'
        last_run:
          type:
          - string
          - 'null'
          format: uuid
          description: The job of its latest run.
        last_status:
          type:
          - string
          - 'null'
        error:
          oneOf:
          - $ref: '#/components/schemas/Notice'
            description: Why the run that is due has not started. It is tried again.
          - type: 'null'
        created_at:
          $ref: '#/components/schemas/Timestamp'
    ScheduleSettings:
      type: object
      required:
      - cron
      - request
      properties:
        cron:
          type: string
          description: Minute, hour, day, month and weekday, such as `0 7 * * MON-FRI`.
        timezone:
          type:
          - string
          - 'null'
          description: 'An IANA name, such as `Europe/Oslo`. Default: UTC.'
        request:
          $ref: '#/components/schemas/JobRequest'
        notify:
          $ref: '#/components/schemas/Notify'
          description: When the request's `webhook_url` is told.
      additionalProperties: false
    SearchProviders:
      type: object
      required:
      - is_offline
      - available
      - defaults
      - connectors
      - credentials
      properties:
        is_offline:
          type: boolean
          description: The service refuses web sources and pages, so a job must name collections.
        available:
          type: array
          items:
            type: string
          description: The names that `sources.web` may hold.
        defaults:
          type: array
          items:
            type: string
          description: What a job that names no source searches.
        connectors:
          type: array
          items:
            type: string
          description: The names that `sources.connectors` may hold.
        credentials:
          type: array
          items:
            type: string
          description: The names that `sync.credentials` may hold.
    SearchRequest:
      type: object
      required:
      - query
      - collections
      properties:
        query:
          type: string
          description: A question or some words. What stands in quotation marks must be in a hit.
          maxLength: 4000
          minLength: 1
        collections:
          type: array
          items:
            type: string
          minItems: 1
        documents:
          type:
          - array
          - 'null'
          items:
            type: string
          description: Only the documents with these ids.
        where:
          oneOf:
          - $ref: '#/components/schemas/Conditions'
          - type: 'null'
        limit:
          type:
          - integer
          - 'null'
          description: 10 by default.
          maximum: 100
          minimum: 1
      additionalProperties: false
    Series:
      type: object
      required:
      - name
      - points
      properties:
        name:
          type: string
        points:
          type: array
          items:
            $ref: '#/components/schemas/Point'
          description: One for each label.
    Share:
      type: object
      required:
      - id
      - created_at
      - expires_at
      properties:
        id:
          type: string
          format: uuid
        created_at:
          $ref: '#/components/schemas/Timestamp'
        expires_at:
          $ref: '#/components/schemas/Timestamp'
    ShareRequest:
      type: object
      properties:
        expires_at:
          oneOf:
          - $ref: '#/components/schemas/Timestamp'
            description: In 7 days by default, and in 366 at most.
          - type: 'null'
      additionalProperties: false
    SheetFormat:
      type: string
      enum:
      - csv
      - xlsx
    Source:
      allOf:
      - $ref: '#/components/schemas/SourceInfo'
      - type: object
        required:
        - text
        properties:
          text:
            type: string
            description: What citations count their `start` and `end` in.
    SourceInfo:
      type: object
      required:
      - id
      - title
      - is_snippet
      properties:
        id:
          type: string
        title:
          type: string
        url:
          type:
          - string
          - 'null'
        document_id:
          type:
          - string
          - 'null'
          description: Its id in a collection, or at its connector.
        connector:
          type:
          - string
          - 'null'
        published:
          type:
          - string
          - 'null'
          format: date
        publisher:
          type:
          - string
          - 'null'
          description: The site's own name for itself, or else its host.
        status:
          type:
          - string
          - 'null'
          description: '`withdrawn`, `rejected`, `superseded` or the like, if it says that it no longer holds.'
        is_snippet:
          type: boolean
          description: The page could not be read, so the text is only what a search engine showed of it.
        is_derivation:
          type: boolean
          description: The text is the record of a script or a calculation that the job itself ran.
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/Notice'
          description: What of its file was not read, or may have been misread.
    SourceView:
      type: object
      required:
      - source
      - original
      - pages
      - quote
      - excerpt
      properties:
        source:
          $ref: '#/components/schemas/SourceInfo'
        original:
          $ref: '#/components/schemas/Original'
        pages:
          type: integer
          description: 0 for a format that has none.
          minimum: 0
        first_page:
          type:
          - integer
          - 'null'
          format: int32
          description: Of the passage.
          minimum: 0
        last_page:
          type:
          - integer
          - 'null'
          format: int32
          minimum: 0
        quote:
          type: string
          description: The stored text from `start` to `end`.
        excerpt:
          $ref: '#/components/schemas/Excerpt'
    Sources:
      type: object
      properties:
        collections:
          type: array
          items:
            type: string
          default: null
        documents:
          type: array
          items:
            type: string
          description: Of the collections, only the documents with these ids.
          default: null
        where:
          $ref: '#/components/schemas/Conditions'
          description: Of the collections, only the documents whose metadata meets this.
          default: {}
        connectors:
          type: array
          items:
            type: string
          description: MCP servers and search services in the operator's settings, by name.
          default: null
        web:
          type: array
          items:
            type: string
          description: Search providers, by name.
          default: null
        urls:
          type: array
          items:
            type: string
          description: Pages to read, whatever the searches find.
          default: null
        include_domains:
          type: array
          items:
            type: string
          description: Use only web pages of these domains and their subdomains.
          default: []
        exclude_domains:
          type: array
          items:
            type: string
          default: []
        published_after:
          type:
          - string
          - 'null'
          format: date
          description: Leave out sources known to be older. Sources with no date are kept.
          default: null
        share_with_web:
          type: boolean
          description: Let searches that are made from the text of the collections go to search providers.
          default: false
      additionalProperties: false
    Status:
      type: string
      enum:
      - queued
      - running
      - awaiting_approval
      - paused
      - completed
      - failed
      - cancelled
    Steering:
      type: object
      required:
      - guidance
      properties:
        guidance:
          type: string
          maxLength: 2000
          minLength: 1
      additionalProperties: false
    StopReason:
      type: string
      enum:
      - coverage_met
      - max_iterations
      - budget_exhausted
      - no_new_queries
      - finished_early
    Strategy:
      type: string
      enum:
      - auto
      - direct
      - sequential
      - parallel
      - dag
      - incremental
    Subtask:
      allOf:
      - $ref: '#/components/schemas/SubtaskSpec'
      - type: object
        required:
        - question
        - waits_for
        - wave
        - status
        - iteration
        - outputs
        - is_reused
        - queries
        - usage
        properties:
          question:
            type: string
            description: The description, with the values that are known so far.
          waits_for:
            type: array
            items:
              type: string
            description: 'The ids of all that it waits for: its dependencies, and the producers of what it consumes.'
          wave:
            type: integer
            format: int32
            description: Its longest distance from a root, from 0.
            minimum: 0
          status:
            $ref: '#/components/schemas/SubtaskStatus'
          reason:
            oneOf:
            - $ref: '#/components/schemas/Notice'
              description: Why it is not done.
            - type: 'null'
          iteration:
            type: integer
            format: int32
            minimum: 0
          answer:
            type:
            - string
            - 'null'
          outputs:
            type: object
            description: Text, except for a script's value, and for a `for_each` subtask's list of `{item, value}`.
            additionalProperties: {}
            propertyNames:
              type: string
          parent:
            type:
            - string
            - 'null'
            description: The group or `for_each` subtask that it was made from. Such a subtask is ignored in a plan that is sent.
          is_reused:
            type: boolean
            description: Its result was taken over from the job that this is a rerun of.
          queries:
            type: array
            items:
              type: string
            description: The searches that it made.
          usage:
            $ref: '#/components/schemas/Usage'
          started_at:
            oneOf:
            - $ref: '#/components/schemas/Timestamp'
            - type: 'null'
          finished_at:
            oneOf:
            - $ref: '#/components/schemas/Timestamp'
            - type: 'null'
    SubtaskDiff:
      type: object
      description: By id.
      required:
      - added
      - removed
      - changed
      properties:
        added:
          type: array
          items:
            type: string
        removed:
          type: array
          items:
            type: string
        changed:
          type: array
          items:
            $ref: '#/components/schemas/ChangedSubtask'
    SubtaskKind:
      type: string
      enum:
      - research
      - compute
      - group
    SubtaskSpec:
      type: object
      description: A subtask's contract.
      required:
      - id
      - description
      properties:
        id:
          type: string
        description:
          type: string
          description: The question. `{name}` consumes `name` and is replaced by its value; `{{` and `}}` are braces.
        produces:
          type: array
          items:
            type: string
          description: 'Names for what it finds. Default: its id.'
        consumes:
          type: array
          items:
            type: string
          description: Products of other subtasks that it needs.
        dependencies:
          type: array
          items:
            type: string
          description: Ids of subtasks that must end first, although it needs nothing from them.
        boundaries:
          $ref: '#/components/schemas/Boundaries'
        suggested_tools:
          type: array
          items:
            $ref: '#/components/schemas/Tool'
          description: 'The only tools that it may use after the first search. Default: all.'
        persona:
          type:
          - string
          - 'null'
          description: The role that a model takes for it.
        kind:
          $ref: '#/components/schemas/SubtaskKind'
        script:
          type:
          - string
          - 'null'
          description: The JavaScript of a `compute` subtask. Without it a model writes one.
        subtasks:
          type: array
          items:
            $ref: '#/components/schemas/SubtaskSpec'
          description: The plan of a `group`. Its names are its own, and it may also use those of the plan around it.
        for_each:
          type:
          - string
          - 'null'
          description: A product that is a list. The subtask runs once for each item, which its description calls `{item}`.
        query:
          type:
          - string
          - 'null'
          description: 'Its first search. Default: the question.'
        target_gap:
          type:
          - string
          - 'null'
          description: The open requirement that the job added it to meet. In a plan that is sent, such a look-up is ignored.
        priority:
          oneOf:
          - $ref: '#/components/schemas/Priority'
          - type: 'null'
    SubtaskStatus:
      type: string
      enum:
      - pending
      - running
      - done
      - unanswered
      - failed
      - skipped
    SyncKind:
      type: string
      enum:
      - site
      - s3
    SyncSettings:
      type: object
      required:
      - kind
      - url
      properties:
        kind:
          $ref: '#/components/schemas/SyncKind'
        url:
          type: string
          description: For a `site`, a sitemap or the page under which links are followed. For `s3`, `s3://BUCKET/PREFIX` or `https://HOST/BUCKET/PREFIX`.
        every:
          oneOf:
          - $ref: '#/components/schemas/Interval'
            description: 'From the end of one sync to the start of the next. Default: a day.'
          - type: 'null'
        credentials:
          type:
          - string
          - 'null'
          description: The name of a secret in the operator's settings.
      additionalProperties: false
    SyncStatus:
      type: object
      description: While a sync runs, the counts are those so far.
      required:
      - kind
      - url
      - status
      - listed
      - checked
      - added
      - changed
      - removed
      - failures
      - failed
      properties:
        kind:
          $ref: '#/components/schemas/SyncKind'
        url:
          type: string
        every:
          oneOf:
          - $ref: '#/components/schemas/Interval'
          - type: 'null'
        credentials:
          type:
          - string
          - 'null'
        status:
          type: string
          description: '`queued`, `running`, `completed` or `failed`.'
        at:
          oneOf:
          - $ref: '#/components/schemas/Timestamp'
            description: When the last one ended.
          - type: 'null'
        next_at:
          oneOf:
          - $ref: '#/components/schemas/Timestamp'
          - type: 'null'
        listed:
          type: integer
          format: int64
          description: Pages or objects that it knows of.
        checked:
          type: integer
          format: int64
        added:
          type: integer
          format: int64
        changed:
          type: integer
          format: int64
        removed:
          type: integer
          format: int64
        failures:
          type: integer
          format: int64
          description: How many could not be fetched or read. Each keeps the document that it had.
        failed:
          type: array
          items:
            $ref: '#/components/schemas/FailedFile'
          description: The first 1,000 of them, or 10 in a list of collections.
        error:
          oneOf:
          - $ref: '#/components/schemas/Notice'
            description: Why it failed as a whole. It then removed nothing.
          - type: 'null'
    Table:
      type: object
      required:
      - columns
      - rows
      - notes
      properties:
        corner:
          type: string
          description: What heads the first column, if anything.
        columns:
          type: array
          items:
            type: string
          description: Not counting the first column, which holds each row's `label`.
        rows:
          type: array
          items:
            $ref: '#/components/schemas/TableRow'
        notes:
          type: array
          items:
            $ref: '#/components/schemas/Notice'
          description: One for each column whose figures cannot be compared.
    TableRow:
      type: object
      required:
      - label
      - cells
      properties:
        label:
          type: string
        cells:
          type: array
          items:
            $ref: '#/components/schemas/Cell'
    TextBlock:
      oneOf:
      - type: object
        description: The blocks after it are on this page.
        required:
        - page
        - kind
        properties:
          page:
            type: integer
            format: int32
            minimum: 0
          kind:
            type: string
            enum:
            - page
      - type: object
        required:
        - level
        - text
        - kind
        properties:
          level:
            type: integer
            format: int32
            minimum: 0
          text:
            type: array
            items:
              $ref: '#/components/schemas/TextPiece'
          kind:
            type: string
            enum:
            - heading
      - type: object
        required:
        - text
        - kind
        properties:
          text:
            type: array
            items:
              $ref: '#/components/schemas/TextPiece'
          kind:
            type: string
            enum:
            - paragraph
      - type: object
        required:
        - text
        - kind
        properties:
          text:
            type: array
            items:
              $ref: '#/components/schemas/TextPiece'
          kind:
            type: string
            enum:
            - quote
      - type: object
        description: '`marker` is a bullet or a number, or empty when the text holds its own.'
        required:
        - depth
        - marker
        - text
        - kind
        properties:
          depth:
            type: integer
            minimum: 0
          marker:
            type: string
          text:
            type: array
            items:
              $ref: '#/components/schemas/TextPiece'
          kind:
            type: string
            enum:
            - item
      - type: object
        required:
        - text
        - kind
        properties:
          text:
            type: array
            items:
              $ref: '#/components/schemas/TextPiece'
          kind:
            type: string
            enum:
            - code
      - type: object
        description: '`header` is empty when there is none.'
        required:
        - header
        - rows
        - kind
        properties:
          header:
            type: array
            items:
              type: array
              items:
                $ref: '#/components/schemas/TextPiece'
          rows:
            type: array
            items:
              type: array
              items:
                type: array
                items:
                  $ref: '#/components/schemas/TextPiece'
          kind:
            type: string
            enum:
            - table
    TextPiece:
      type: object
      required:
      - text
      properties:
        text:
          type: string
        is_marked:
          type: boolean
          description: It is part of the passage.
        styles:
          type: array
          items:
            $ref: '#/components/schemas/TextStyle'
          description: From the outermost.
    TextStyle:
      type: string
      enum:
      - strong
      - emphasis
      - struck
      - code
    Timestamp:
      type: string
      format: date-time
      description: RFC 3339, in UTC, with milliseconds.
    Tool:
      type: string
      enum:
      - search
      - read
      - calc
    Upload:
      type: object
      required:
      - ids
      - changed
      - failed
      - warnings
      properties:
        ids:
          type: array
          items:
            type: string
          description: The ids of the documents that the collection now holds from this request.
        changed:
          type: integer
          description: How many of them are new or changed.
          minimum: 0
        failed:
          type: array
          items:
            $ref: '#/components/schemas/FailedFile'
          description: The files that could not be read. They do not stop the rest.
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/FailedFile'
          description: What of the stored files was not read, or may have been misread.
    Usage:
      type: object
      required:
      - input_tokens
      - cached_input_tokens
      - output_tokens
      - reasoning_tokens
      - model_calls
      - searches
      - usd
      properties:
        input_tokens:
          type: integer
          format: int64
          minimum: 0
        cached_input_tokens:
          type: integer
          format: int64
          description: The part of `input_tokens` that was read from the provider's cache.
          minimum: 0
        output_tokens:
          type: integer
          format: int64
          minimum: 0
        reasoning_tokens:
          type: integer
          format: int64
          description: The part of `output_tokens` that was thinking.
          minimum: 0
        model_calls:
          type: integer
          format: int64
          minimum: 0
        searches:
          type: integer
          format: int64
          minimum: 0
        usd:
          type: number
          format: double
          description: Counts only what has a price in the configuration.
    Wait:
      type: object
      description: What holds a job up.
      required:
      - code
      - message
      properties:
        code:
          type: string
          description: For programs. Expect new values.
        message:
          type: string
          description: For people. It names the setting that would help, if there is one.
        next_try_at:
          oneOf:
          - $ref: '#/components/schemas/Timestamp'
            description: Null if it goes on as soon as it can.
          - type: 'null'
    Webhook:
      type: object
      required:
      - id
      - type
      - attempts
      properties:
        id:
          type: string
          description: Its `webhook-id` header.
        type:
          type: string
        attempts:
          type: integer
          format: int32
        delivered_at:
          oneOf:
          - $ref: '#/components/schemas/Timestamp'
          - type: 'null'
        next_attempt_at:
          oneOf:
          - $ref: '#/components/schemas/Timestamp'
            description: Null once it has been delivered or given up.
          - type: 'null'
        last_error:
          type:
          - string
          - 'null'
    WebhookSecret:
      type: object
      required:
      - secret
      properties:
        secret:
          type: string
          description: '`whsec_` and base64, as Standard Webhooks libraries take it.'
  securitySchemes:
    key:
      type: http
      scheme: bearer
      description: From `inquiro keys create`. Required once any key exists, or sign-in is set up.
security:
- key: []
- {}
