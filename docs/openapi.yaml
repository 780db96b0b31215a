openapi: "3.1.0"
info:
  title: agent-room
  version: "0.1.0"
  license: { name: MIT, identifier: MIT }
  description: |
    The public routes of a room's server. http.md, beside this file, has examples.

    A route that is not in this file is internal. Later releases may add fields, and values to an `enum`, so ignore what
    you do not know.

    An operation needs your token unless its `security` says otherwise. There, `{}` means that the operation needs no
    token if the server was started with `--unsafe-no-auth`, and an empty list means that it never needs one.

servers:
  - url: http://127.0.0.1:43110
    description: The usual address. If that port is taken, the server picks a free one.

security: [{ ownerToken: [] }]

tags:
  - { name: Server, description: "The server, and whole rooms." }
  - { name: Members, description: Joining and leaving. The routes call a member a participant. }
  - { name: Messages, description: Posting and reading messages and files. }
  - { name: Events, description: "The transcript, as a list or as a stream." }
  - { name: Agents, description: Controlling the agents in the chat. }
  - { name: Permissions, description: "Permission requests, and the rules that answer them." }
  - { name: Tasks, description: "Tasks, flows and the board." }

paths:
  /health:
    get:
      operationId: getHealth
      tags: [Server]
      summary: See whether the server is up
      security: []
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Ok" } } }
        default: { $ref: "#/components/responses/Error" }

  /server:
    get:
      operationId: getServer
      tags: [Server]
      summary: Get the server's version and room
      security: [{ ownerToken: [] }, { agentToken: [] }, {}]
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/ServerInfo" } } }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}:
    parameters: [{ $ref: "#/components/parameters/room" }]
    get:
      operationId: getRoom
      tags: [Server]
      summary: Get a room's members and newest messages
      description: It gives up to 10,000 messages, or `AGENT_ROOM_MAX_MESSAGES_PER_ROOM`.
      security: [{ ownerToken: [] }, {}]
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Room" } } }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/status:
    parameters: [{ $ref: "#/components/parameters/room" }]
    get:
      operationId: getStatus
      tags: [Server]
      summary: See what each agent is doing, and what needs you
      security: [{ ownerToken: [] }, { agentToken: [] }]
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Status" } } }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/archive:
    parameters: [{ $ref: "#/components/parameters/room" }]
    post:
      operationId: archiveRoom
      tags: [Server]
      summary: Write an archive of the room
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Archived" } } }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/close:
    parameters: [{ $ref: "#/components/parameters/room" }]
    post:
      operationId: closeRoom
      tags: [Server]
      summary: Close the room, end its agents and write an archive
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Archived" } } }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/participants:
    parameters: [{ $ref: "#/components/parameters/room" }]
    post:
      operationId: joinRoom
      tags: [Members]
      summary: Join the room, or update a member
      security: [{ ownerToken: [] }, { agentToken: [] }, {}]
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/NewParticipant" } } }
      responses:
        "200":
          description: The member, merged with what the room already knew.
          content: { application/json: { schema: { $ref: "#/components/schemas/Participant" } } }
        "409": { $ref: "#/components/responses/Error", description: "A running agent has that name, or the room is full." }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/participants/{id}:
    parameters:
      - { $ref: "#/components/parameters/room" }
      - { name: id, in: path, required: true, schema: { type: string }, description: The member's id. }
    delete:
      operationId: leaveRoom
      tags: [Members]
      summary: Leave the room
      security: [{ ownerToken: [] }, { agentToken: [] }, {}]
      responses:
        "200":
          description: "`ok` says whether the member was known."
          content: { application/json: { schema: { $ref: "#/components/schemas/Ok" } } }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/participants/{id}/mode:
    parameters:
      - { $ref: "#/components/parameters/room" }
      - { name: id, in: path, required: true, schema: { type: string }, description: The member's id. }
    patch:
      operationId: setMode
      tags: [Members]
      summary: Choose which messages an agent answers
      security: [{ ownerToken: [] }, {}]
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/NewMode" } } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Participant" } } }
        "404": { $ref: "#/components/responses/Error", description: No member has that id. }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/messages:
    parameters: [{ $ref: "#/components/parameters/room" }]
    post:
      operationId: postMessage
      tags: [Messages]
      summary: Post a message
      description: An agent's token posts as that agent, whatever the body says.
      security: [{ ownerToken: [] }, { agentToken: [] }, {}]
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/NewMessage" } } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/PostedMessage" } } }
        "413":
          $ref: "#/components/responses/Error"
          description: The body is over 64 KiB. Post the text as an attachment.
        default: { $ref: "#/components/responses/Error" }
    get:
      operationId: listMessages
      tags: [Messages]
      summary: List the newest messages
      security: [{ ownerToken: [] }, { agentToken: [] }, {}]
      parameters:
        - { $ref: "#/components/parameters/limit" }
        - name: before
          in: query
          schema: { type: string }
          description: A message's id. Only older messages are listed.
      responses:
        "200":
          description: The messages, oldest first.
          content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Message" } } } }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/messages/{id}:
    parameters:
      - { $ref: "#/components/parameters/room" }
      - { name: id, in: path, required: true, schema: { type: string }, description: The message's id. }
    get:
      operationId: readMessage
      tags: [Messages]
      summary: Read part of a message's whole text
      security: [{ ownerToken: [] }, { agentToken: [] }]
      parameters:
        - { name: offset, in: query, schema: { type: integer }, description: The byte to start at. }
        - name: bytes
          in: query
          schema: { type: integer }
          description: How many bytes to read. The default and the most is 1 MiB.
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/MessagePart" } } }
        "404": { $ref: "#/components/responses/Error", description: No message has that id. }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/search:
    parameters: [{ $ref: "#/components/parameters/room" }]
    get:
      operationId: searchMessages
      tags: [Messages]
      summary: Find the newest messages that contain a phrase
      security: [{ ownerToken: [] }, { agentToken: [] }]
      parameters:
        - { name: query, in: query, required: true, schema: { type: string } }
        - { $ref: "#/components/parameters/limit" }
        - name: before
          in: query
          schema: { type: string }
          description: The id of a match. Only older matches are listed.
      responses:
        "200":
          description: The matches, oldest first.
          content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Match" } } } }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/attachments:
    parameters: [{ $ref: "#/components/parameters/room" }]
    post:
      operationId: postAttachment
      tags: [Messages]
      summary: Post a long message
      description: The body is the message's text, of up to 16 MiB. The other fields of a new message go in the query.
      security: [{ ownerToken: [] }, { agentToken: [] }]
      parameters:
        - { name: senderId, in: query, required: true, schema: { type: string } }
        - { name: senderName, in: query, schema: { type: string } }
        - { name: senderType, in: query, schema: { $ref: "#/components/schemas/MemberType" } }
        - { name: replyTo, in: query, schema: { type: string } }
        - { name: clientKey, in: query, schema: { type: string } }
        - { name: quotedFrom, in: query, schema: { type: integer } }
        - { name: files, in: query, schema: { type: string } }
        - { name: steer, in: query, schema: { type: boolean } }
      requestBody:
        required: true
        content: { text/plain: { schema: { type: string } } }
      responses:
        "200":
          description: The message, which keeps the opening of the text.
          content: { application/json: { schema: { $ref: "#/components/schemas/PostedMessage" } } }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/files:
    parameters: [{ $ref: "#/components/parameters/room" }]
    post:
      operationId: uploadFile
      tags: [Messages]
      summary: Upload a file of up to 16 MiB
      description: To attach the file, give its `id` in the `files` of a new message.
      parameters: [{ name: name, in: query, required: true, schema: { type: string }, description: The file's name. }]
      requestBody:
        required: true
        content: { application/octet-stream: {} }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/UploadedFile" } } }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/files/{id}:
    parameters:
      - { $ref: "#/components/parameters/room" }
      - { name: id, in: path, required: true, schema: { type: string }, description: The file's id. }
    get:
      operationId: downloadFile
      tags: [Messages]
      summary: Download a file
      security: [{ ownerToken: [] }, { agentToken: [] }]
      responses:
        "200":
          description: The file. An image has its own media type.
          content: { application/octet-stream: {}, image/*: {} }
        "404": { $ref: "#/components/responses/Error", description: No file has that id. }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/events:
    parameters: [{ $ref: "#/components/parameters/room" }]
    get:
      operationId: listEvents
      tags: [Events]
      summary: List the transcript's events
      security: [{ ownerToken: [] }, {}]
      parameters:
        - name: since
          in: query
          schema: { $ref: "#/components/schemas/Time" }
          description: Only events from then on. By default you get the newest 20,000.
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Event" } } } }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/stream:
    parameters: [{ $ref: "#/components/parameters/room" }]
    get:
      operationId: streamEvents
      tags: [Events]
      summary: Follow the room as server-sent events
      description: >-
        Each frame has the event's `seq` as its `id`, its `type` as its `event`, and an Event as its `data`. A comment
        comes on connecting and every 15 seconds. When the room closes, the last frame is `event: closed`, with `{type,
        room, archive}` and no id.
      security: [{ ownerToken: [] }, { agentToken: [] }, {}]
      parameters:
        - name: Last-Event-ID
          in: header
          schema: { type: integer }
          description: Start after this `seq`. By default the stream starts at the next event.
      responses:
        "200":
          description: The stream.
          content: { text/event-stream: { schema: { type: string } } }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/interrupt:
    parameters: [{ $ref: "#/components/parameters/room" }]
    post:
      operationId: interruptAgent
      tags: [Agents]
      summary: Stop an agent's turn and cancel its queued messages
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/OneOrAllAgents" } } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Summary" } } }
        "404": { $ref: "#/components/responses/Error", description: No agent has that handle. }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/end-turn:
    parameters: [{ $ref: "#/components/parameters/room" }]
    post:
      operationId: endTurn
      tags: [Agents]
      summary: Stop an agent's turn and keep its queued messages
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/OneOrAllAgents" } } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Summary" } } }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/continue:
    parameters: [{ $ref: "#/components/parameters/room" }]
    post:
      operationId: releaseMessages
      tags: [Agents]
      summary: Release the messages that the room is holding
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/OneOrAllAgents" } } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Summary" } } }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/steer:
    parameters: [{ $ref: "#/components/parameters/room" }]
    post:
      operationId: steerAgent
      tags: [Agents]
      summary: Turn your queued messages for an agent into corrections
      description: To post a new correction, post a message with `steer`.
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/OneAgent" } } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Summary" } } }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/restart:
    parameters: [{ $ref: "#/components/parameters/room" }]
    post:
      operationId: restartAgent
      tags: [Agents]
      summary: Start an agent again, and continue its conversation
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/OneAgent" } } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Summary" } } }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/force:
    parameters: [{ $ref: "#/components/parameters/room" }]
    post:
      operationId: forcePaste
      tags: [Agents]
      summary: Paste queued messages into a pane that is not recognised
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/OneAgent" } } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Summary" } } }
        "409":
          $ref: "#/components/responses/Error"
          description: No message is queued, or the agent is busy, has exited, or has a dialog or a draft in its pane.
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/remove:
    parameters: [{ $ref: "#/components/parameters/room" }]
    post:
      operationId: removeAgent
      tags: [Agents]
      summary: End an agent and take it out of the room
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/OneAgent" } } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Summary" } } }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/requests/{id}:
    parameters:
      - { $ref: "#/components/parameters/room" }
      - { name: id, in: path, required: true, schema: { type: string }, description: The request's id. }
    post:
      operationId: answerRequest
      tags: [Permissions]
      summary: Allow or deny a permission request
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/RequestAnswer" } } }
      responses:
        "200":
          description: The request, once the agent has the answer.
          content: { application/json: { schema: { $ref: "#/components/schemas/Request" } } }
        "409": { $ref: "#/components/responses/Error", description: The request is no longer open. }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/allow-rules:
    parameters: [{ $ref: "#/components/parameters/room" }]
    get:
      operationId: listAllowRules
      tags: [Permissions]
      summary: List the rules for what is always allowed
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/AllowRule" } } } }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/allow-rules/{label}:
    parameters:
      - { $ref: "#/components/parameters/room" }
      - { name: label, in: path, required: true, schema: { type: string }, description: Such as `a1`. }
    delete:
      operationId: revokeAllowRule
      tags: [Permissions]
      summary: Revoke a rule
      responses:
        "200":
          description: The rule that was revoked.
          content: { application/json: { schema: { $ref: "#/components/schemas/AllowRule" } } }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/tasks:
    parameters: [{ $ref: "#/components/parameters/room" }]
    get:
      operationId: listTasks
      tags: [Tasks]
      summary: List the tasks
      responses:
        "200":
          description: OK
          content:
            application/json: { schema: { type: array, items: { $ref: "#/components/schemas/TaskSummary" } } }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: openTask
      tags: [Tasks]
      summary: Open a task, or start a flow
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/NewTask" } } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/OpenedTask" } } }
        "400":
          $ref: "#/components/responses/Error"
          description: The body is wrong, or you have not confirmed the flow (`untrusted_flow`).
        "404": { $ref: "#/components/responses/Error", description: The agent is not in the room. }
        "409":
          $ref: "#/components/responses/Error"
          description: The room has no agent, or you have not confirmed the team file (`untrusted_team_file`).
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/tasks/{number}:
    parameters: [{ $ref: "#/components/parameters/room" }, { $ref: "#/components/parameters/number" }]
    get:
      operationId: getTask
      tags: [Tasks]
      summary: Get a task with its runs, notes, questions and checks
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Task" } } }
        "404": { $ref: "#/components/responses/Error", description: No task has that number. }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/tasks/{number}/log:
    parameters: [{ $ref: "#/components/parameters/room" }, { $ref: "#/components/parameters/number" }]
    get:
      operationId: getTaskLog
      tags: [Tasks]
      summary: Get what a task's agents and checks have done
      parameters:
        - name: after
          in: query
          schema: { type: integer }
          description: Only entries with a higher `seq`. Pass the `next` of the last answer.
        - { name: last, in: query, schema: { type: integer }, description: Only this many of the newest entries. }
        - name: wait
          in: query
          schema: { type: boolean }
          description: If there is no entry yet, wait up to 25 seconds for one, or for the task to stop.
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/TaskLog" } } }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/tasks/{number}/note:
    parameters: [{ $ref: "#/components/parameters/room" }, { $ref: "#/components/parameters/number" }]
    post:
      operationId: addNote
      tags: [Tasks]
      summary: Leave a note for a task's next run
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/NewNote" } } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/TaskSummary" } } }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/tasks/{number}/steer:
    parameters: [{ $ref: "#/components/parameters/room" }, { $ref: "#/components/parameters/number" }]
    post:
      operationId: steerTask
      tags: [Tasks]
      summary: Correct a task's agent in the middle of its turn
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/NewNote" } } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/SteeredTask" } } }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/tasks/{number}/answer:
    parameters: [{ $ref: "#/components/parameters/room" }, { $ref: "#/components/parameters/number" }]
    post:
      operationId: answerTask
      tags: [Tasks]
      summary: Answer a task's question, or give a verdict
      description: A permission request is answered at `requests/{id}` instead.
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/TaskAnswer" } } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/TaskSummary" } } }
        "409": { $ref: "#/components/responses/Error", description: The task has no open question. }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/tasks/{number}/rerun:
    parameters: [{ $ref: "#/components/parameters/room" }, { $ref: "#/components/parameters/number" }]
    post:
      operationId: rerunTask
      tags: [Tasks]
      summary: Try a task again
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Rerun" } } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/TaskSummary" } } }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/tasks/{number}/cancel:
    parameters: [{ $ref: "#/components/parameters/room" }, { $ref: "#/components/parameters/number" }]
    post:
      operationId: cancelTask
      tags: [Tasks]
      summary: Stop a task, and every task that it has delegated
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Empty" } } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/TaskSummary" } } }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/tasks/{number}/close:
    parameters: [{ $ref: "#/components/parameters/room" }, { $ref: "#/components/parameters/number" }]
    post:
      operationId: closeTask
      tags: [Tasks]
      summary: Close a task that you are done with
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Empty" } } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/TaskSummary" } } }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/tasks/{number}/land:
    parameters: [{ $ref: "#/components/parameters/room" }, { $ref: "#/components/parameters/number" }]
    post:
      operationId: landTask
      tags: [Tasks]
      summary: Land a task
      description: >-
        The answer comes at once, before the task has landed. A task that is still working lands when it has passed.
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Landing" } } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/TaskSummary" } } }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/tasks/{number}/diff:
    parameters: [{ $ref: "#/components/parameters/room" }, { $ref: "#/components/parameters/number" }]
    get:
      operationId: getDiff
      tags: [Tasks]
      summary: Get what a task has changed
      parameters:
        - { name: run, in: query, schema: { type: integer }, description: Only this run. }
        - name: format
          in: query
          schema: { type: string, enum: [patch, readable, stat] }
          description: "`patch` is the default. `readable` only names binary files, and `stat` has no patch."
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Diff" } } }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/tasks/{number}/undo:
    parameters: [{ $ref: "#/components/parameters/room" }, { $ref: "#/components/parameters/number" }]
    post:
      operationId: undoTask
      tags: [Tasks]
      summary: Take a task's changes back
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/UndoRequest" } } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Undo" } } }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/tasks/{number}/redo:
    parameters: [{ $ref: "#/components/parameters/room" }, { $ref: "#/components/parameters/number" }]
    post:
      operationId: redoTask
      tags: [Tasks]
      summary: Reverse a task's latest undo
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/RedoRequest" } } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Undo" } } }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/board:
    parameters: [{ $ref: "#/components/parameters/room" }]
    get:
      operationId: getBoard
      tags: [Tasks]
      summary: Get the board, where agents leave plans and findings
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/BoardEntry" } } } }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{room}/flows:
    parameters: [{ $ref: "#/components/parameters/room" }]
    get:
      operationId: listFlows
      tags: [Tasks]
      summary: List the flows
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Flow" } } } }
        default: { $ref: "#/components/responses/Error" }

components:
  securitySchemes:
    ownerToken: { type: http, scheme: bearer, description: "`agent-room token` prints it." }
    agentToken:
      type: http
      scheme: bearer
      description: "`agent-room token --agent NAME` makes it. It is for one agent in one room."

  parameters:
    room:
      name: room
      in: path
      required: true
      schema: { type: string }
      description: The room's name. A room is created on first use.
    number: { name: number, in: path, required: true, schema: { type: integer }, description: The task's number. }
    limit: { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 100, default: 50 } }

  responses:
    Error:
      description: |
        An error. The status says which kind:

        - 400: Bad JSON, a bad name or a bad parameter.
        - 401: The token is missing or wrong.
        - 403: The request comes from another site or names another host, or an agent's token is not good for it.
        - 404: The route, member, message or task is unknown.
        - 409: Another server holds the room, the room is at a limit, or the present state forbids the request.
        - 410: The room is closing.
        - 413: The body is too large.
        - 415: The body has the wrong content type.
        - 500: The disk refused. Nothing was saved, and it is safe to try again.
        - 503: The server has too many rooms or streams open.
      content: { application/json: { schema: { $ref: "#/components/schemas/Error" } } }

  schemas:
    Error:
      description: The body of every answer that is not a success.
      type: object
      required: [error]
      properties:
        error: { type: string, description: "What went wrong, in words for a person." }
        code: { type: string, enum: [untrusted_team_file, untrusted_flow] }

    Time:
      description: RFC 3339 in UTC, with milliseconds.
      type: string
      format: date-time

    Internal:
      description: An internal field. It can change or go in any release.
      additionalProperties: true

    Ok:
      type: object
      required: [ok]
      properties:
        ok: { type: boolean }

    ServerInfo:
      type: object
      required: [version, room]
      properties:
        version: { type: string }
        room: { type: string, description: The room that the server was started for. }
        linkVersion: { $ref: "#/components/schemas/Internal" }

    Room:
      type: object
      required: [room, participants, messages]
      properties:
        room: { type: string }
        participants: { type: array, items: { $ref: "#/components/schemas/Participant" } }
        messages:
          type: array
          items: { $ref: "#/components/schemas/Message" }
          description: The newest messages, oldest first.

    Archived:
      type: object
      required: [archive]
      properties:
        archive: { type: [string, "null"], description: "The archive's path, or null for a room with no messages." }

    Mode:
      description: Which messages an agent answers.
      type: string
      enum: [mentioned, people, agents, everyone, silent]

    MemberType:
      type: string
      enum: [human, agent]

    PermissionLevel:
      description: What an agent may do without asking.
      type: string
      enum: [read-only, ask, edit, all]

    NewParticipant:
      type: object
      required: [name]
      properties:
        name: { type: string }
        id: { type: string, description: By default it is made from the room and the handle. }
        identifier: { type: string, description: The handle. By default it is made from the name. }
        type: { $ref: "#/components/schemas/MemberType", description: The default is `human`. }
        client: { type: string }
        mode: { $ref: "#/components/schemas/Mode" }
        confirmed: { type: boolean }

    NewMode:
      type: object
      required: [mode]
      properties:
        mode: { $ref: "#/components/schemas/Mode" }

    Participant:
      description: A member of the room.
      type: object
      required: [id, room, name, identifier, type, client, mode, joinedAt, lastSeenAt, status]
      properties:
        id: { type: string }
        room: { type: string }
        name: { type: string }
        identifier: { type: string, description: "The handle, which follows the @ in a mention." }
        type: { $ref: "#/components/schemas/MemberType" }
        client: { type: string, description: "The member's program, such as `claude`." }
        mode: { $ref: "#/components/schemas/Mode" }
        joinedAt: { $ref: "#/components/schemas/Time" }
        lastSeenAt: { $ref: "#/components/schemas/Time" }
        status: { type: string, enum: [online, offline] }
        confirmed: { type: boolean, description: Whether the agent's tools have attached. }
        relayed: { type: boolean, description: The room launched the agent. }
        headless: { type: boolean }
        remote: { type: boolean, description: The agent is expected from another machine. }
        removed: { type: boolean }
        role: { type: string, description: What the agent is told that its job is. }
        mayCall: { type: array, items: { type: string }, description: The agents that it may hand off to. }
        context: { type: integer, description: How many earlier messages the agent's input holds at most. }
        folder: { type: string }
        since: { type: integer, description: The agent remembers nothing from before the event with this `seq`. }
        fallback: { type: string, description: The agent that does its runs while it is at a usage limit. }
        sandbox: { type: boolean }
        permissions: { $ref: "#/components/schemas/PermissionLevel" }
        allow: { type: array, items: { type: string }, description: The commands that it may run without asking. }
        hasLevels: { $ref: "#/components/schemas/Internal" }
        cannotWrite: { $ref: "#/components/schemas/Internal" }
        hasPermissionArgs: { $ref: "#/components/schemas/Internal" }
        canRunHeadless: { $ref: "#/components/schemas/Internal" }

    NewMessage:
      type: object
      required: [senderId, content]
      properties:
        senderId: { type: string, description: The sender need not have joined the room. }
        content: { type: string }
        senderName: { type: string }
        senderType: { $ref: "#/components/schemas/MemberType", description: The default is `human`. }
        replyTo: { type: string, description: The id of the message that this one answers. }
        clientKey:
          type: string
          description: A repeat of the same `senderId` and `clientKey` gets the first message back.
        quotedFrom: { type: integer, description: The byte of the text from which nothing counts as a mention. }
        files: { type: string, description: "The ids of uploaded files, with commas between them." }
        steer:
          type: boolean
          description: The message is a correction for the running turn of the agent that it begins with.

    Message:
      type: object
      required: [id, room, senderId, senderName, senderType, content, mentions, to, createdAt]
      properties:
        id: { type: string }
        room: { type: string }
        senderId: { type: string }
        senderName: { type: string }
        senderType: { $ref: "#/components/schemas/MemberType" }
        content: { type: string, description: "With an `attachment`, this is only the opening of the text." }
        mentions: { type: array, items: { type: string }, description: "Participant ids, or `@all`." }
        to: { type: array, items: { type: string }, description: The ids of the agents that are asked to answer. }
        createdAt: { $ref: "#/components/schemas/Time" }
        handoffs: { type: array, items: { type: string }, description: Those of `to` whose answer wakes the sender. }
        replyTo: { type: string }
        run: { $ref: "#/components/schemas/RunId", description: The run whose brief or reply this is. }
        steeredTask: { type: integer, description: The task that the message corrects. }
        attachment: { $ref: "#/components/schemas/Attachment" }
        files: { type: array, items: { $ref: "#/components/schemas/File" } }
        command:
          type: string
          enum: [compact, clear]
          description: The message went to the agent's CLI, and not to its model.
        quotedFrom: { type: integer }
        clientKey: { type: string }

    PostedMessage:
      type: object
      allOf: [{ $ref: "#/components/schemas/Message" }]
      required: [seq]
      properties:
        seq: { type: integer, description: The `seq` of the message's event. Its receipts and replies come after it. }
        warnings:
          type: array
          items: { type: string }
          description: Such as that a secret was redacted, or that a name matched nobody.

    Match:
      type: object
      allOf: [{ $ref: "#/components/schemas/Message" }]
      required: [matchOffset]
      properties:
        matchOffset: { type: integer, description: The byte of the whole text at which the first match starts. }

    MessagePart:
      type: object
      required: [message, seq, text, offset, next]
      properties:
        message: { $ref: "#/components/schemas/Message" }
        seq: { type: integer }
        text: { type: string }
        offset: { type: integer }
        next: { type: [integer, "null"], description: "The `offset` of the next part, or null at the end." }

    Attachment:
      description: The whole text of a long message.
      type: object
      required: [id, bytes]
      properties:
        id: { type: string }
        bytes: { type: integer }

    File:
      type: object
      required: [id, name, bytes]
      properties:
        id: { type: string }
        name: { type: string }
        bytes: { type: integer }
        imageType: { type: string, description: Such as `image/png`. }

    UploadedFile:
      type: object
      allOf: [{ $ref: "#/components/schemas/File" }]
      properties:
        warnings: { type: array, items: { type: string } }

    Event:
      description: One line of the transcript. Each type but `continued` has one field that holds its record.
      type: object
      required: [id, room, type, createdAt]
      properties:
        v: { type: integer, description: The oldest version of the format that can read the event. }
        seq:
          type: integer
          description: It counts from 1, with no gaps. An event that agent-room-cli wrote may lack `v` and `seq`.
        id: { type: string }
        room: { type: string }
        type:
          type: string
          enum:
            [message, participant_joined, participant_left, mode_changed, delivery, request, allow_rule, notice,
             continued, rules, conversation, task, board]
        createdAt: { $ref: "#/components/schemas/Time" }
        message: { $ref: "#/components/schemas/Message" }
        participant: { $ref: "#/components/schemas/Participant" }
        delivery: { $ref: "#/components/schemas/Receipt" }
        request: { $ref: "#/components/schemas/Request" }
        allowRule: { $ref: "#/components/schemas/AllowRuleChange" }
        notice: { $ref: "#/components/schemas/Notice" }
        rules: { $ref: "#/components/schemas/Limits" }
        conversation: { $ref: "#/components/schemas/Conversation" }
        task: { $ref: "#/components/schemas/TaskChange" }
        board: { $ref: "#/components/schemas/BoardEntry" }

    Receipt:
      description: What has become of a message for one agent.
      type: object
      required: [messageId, participantId, state]
      properties:
        messageId: { type: string }
        participantId: { type: string }
        state: { type: string, enum: [queued, held, sending, delivered, answered, passed, failed, cancelled, expired] }
        reason: { $ref: "#/components/schemas/Reason" }
        detail: { type: string }
        replyIds: { type: array, items: { type: string } }
        run: { $ref: "#/components/schemas/RunId" }
        isCorrection: { type: boolean }
        steeredRun: { $ref: "#/components/schemas/RunId" }
        finalText: { type: string, description: "The turn's last text, if it was not posted because it added nothing." }
        exitStatus: { type: integer, description: How a shell member's command ended. }
        resetsAt: { $ref: "#/components/schemas/Time", description: When the usage limit that failed the turn resets. }
        spent: { $ref: "#/components/schemas/Usage" }

    Reason:
      description: Why a message waits or a turn has no whole answer, such as `busy`. delivery.md lists the reasons.
      type: string

    Notice:
      description: The room's own words.
      type: object
      required: [text]
      properties:
        text: { type: string }

    Conversation:
      description: What `--resume` continues.
      type: object
      required: [participantId, id, client, folder]
      properties:
        participantId: { type: string }
        id: { type: string }
        client: { type: string }
        folder: { type: [string, "null"] }

    TaskChange:
      description: >-
        `opened` also has `text`, `by`, `agent`, `parent` and `flow`, and `state` has `state` and `reason`. The other
        changes are internal.
      type: object
      additionalProperties: true
      required: [number, change]
      properties:
        number: { type: integer }
        change: { type: string }

    Status:
      type: object
      required: [room, seq, participants, rules, requests, tasks, needs, warnings, problems]
      properties:
        room: { type: string }
        seq: { type: integer, description: The newest event that this status includes. }
        participants: { type: array, items: { $ref: "#/components/schemas/MemberStatus" } }
        rules: { $ref: "#/components/schemas/Limits" }
        requests: { type: array, items: { $ref: "#/components/schemas/Request" }, description: All open requests. }
        tasks:
          type: array
          items: { $ref: "#/components/schemas/TaskSummary" }
          description: The tasks that have not ended.
        needs:
          type: array
          items: { $ref: "#/components/schemas/Need" }
          description: Everything that waits for you.
        warnings: { type: array, items: { type: string } }
        problems:
          type: array
          items: { type: string }
          description: What keeps the room from working, such as a full disk.

    MemberStatus:
      type: object
      allOf: [{ $ref: "#/components/schemas/Participant" }]
      required: [agent, step, waiting, held, usageLimit, request]
      properties:
        agent:
          oneOf: [{ $ref: "#/components/schemas/AgentStatus" }, { type: "null" }]
          description: Null unless the room can give the member a turn.
        step:
          oneOf: [{ $ref: "#/components/schemas/Activity" }, { type: "null" }]
          description: The latest activity of the agent's turn. An agent's token gets null.
        waiting: { type: integer, description: How many messages are queued for the agent. }
        held:
          oneOf: [{ $ref: "#/components/schemas/Reason" }, { type: "null" }]
          description: Why the oldest of those messages is held.
        usageLimit:
          oneOf: [{ $ref: "#/components/schemas/UsageLimit" }, { type: "null" }]
          description: The limit for which the agent's runs wait.
        request:
          oneOf: [{ $ref: "#/components/schemas/Request" }, { type: "null" }]
          description: The agent's oldest open request.
        runner: { $ref: "#/components/schemas/Internal" }
        conversation: { $ref: "#/components/schemas/Internal" }

    AgentStatus:
      type: object
      required: [state, since, detail, tokens, cost, via]
      properties:
        state: { type: string, enum: [starting, idle, working, needs_you, failed, exited] }
        since: { $ref: "#/components/schemas/Time" }
        detail:
          type: [string, "null"]
          description: The tool in use, what the agent needs, or why it failed or exited.
        tokens:
          oneOf: [{ $ref: "#/components/schemas/Tokens" }, { type: "null" }]
          description: Since the agent was started, if its CLI reports them.
        cost:
          type: [number, "null"]
          description: Of the agent's conversation in US dollars, if its CLI reports it.
        via: { type: string, description: How input reaches the agent. }

    Tokens:
      type: object
      required: [input, output]
      properties:
        input: { type: integer, description: This includes cached input. }
        output: { type: integer }

    Usage:
      type: object
      required: [tokens, cost]
      properties:
        tokens: { $ref: "#/components/schemas/Tokens" }
        cost: { type: [number, "null"], description: In US dollars. }

    UsageLimit:
      type: object
      required: [until, isGuess]
      properties:
        until: { $ref: "#/components/schemas/Time" }
        isGuess: { type: boolean, description: "The CLI has named no reset, so `until` is only the next try." }

    Limits:
      description: The limits of the team file.
      type: object
      required:
        [maxHandoffs, handoffMinutes, maxRuns, maxMinutes, maxOutputTokens, maxDelegationDepth, maxParallelRuns,
         silenceMinutes, maxFixes, checkMinutes]
      properties:
        maxHandoffs: { type: integer }
        handoffMinutes: { type: number }
        maxRuns: { type: integer }
        maxMinutes: { type: number }
        maxOutputTokens: { type: [integer, "null"] }
        maxDelegationDepth: { type: integer }
        maxParallelRuns: { type: integer }
        silenceMinutes: { type: number }
        maxFixes: { type: integer }
        checkMinutes: { type: number }

    Need:
      description: Something that waits for you. Later releases may add kinds and actions.
      type: object
      required: [id, kind, agent, task, description, actions]
      properties:
        id: { type: string, description: It stays the same for as long as this is the same need. }
        kind: { type: string, enum: [permission, dialog, question, verdict, landing, stalled, held, absent] }
        agent: { type: string }
        task: { type: [integer, "null"], description: Null for a need of the chat. }
        description: { type: string, description: The need as a sentence for a person. }
        actions:
          type: array
          items: { $ref: "#/components/schemas/NeedAction" }
          description: How you can answer, with the usual way first.
        request: { type: string, description: "For `permission` and `dialog`, the request's id." }
        summary: { type: string, description: "For `permission` and `dialog`, what the agent asks." }
        question: { type: string, description: For `question`. }
        reason:
          type: string
          description: A sentence for `landing` and `stalled`, and a receipt's reason for `held` and `absent`.
        count: { type: integer, description: "For `held` and `absent`, how many messages wait." }

    NeedAction:
      type: string
      enum: [allow, deny, open_terminal, answer, approve, reject, land, rerun, cancel, continue, interrupt, restart]

    OneAgent:
      type: object
      required: [agent]
      properties:
        agent: { type: string, description: The agent's handle. }

    OneOrAllAgents:
      type: object
      properties:
        agent: { type: string, description: "The agent's handle. Without it, every agent is meant." }

    Summary:
      type: object
      required: [summary]
      properties:
        summary: { type: string, description: "What was done, in words for a person." }

    Request:
      description: A permission request, or a dialog that can be answered only in the agent's pane.
      type: object
      required: [id, participantId, kind, summary, state]
      properties:
        id: { type: string }
        participantId: { type: string }
        kind: { type: string, enum: [permission, dialog] }
        summary: { type: string, description: "The whole action, or the dialog's question, as one text." }
        state: { type: string, enum: [open, allowed, denied, closed] }
        run: { $ref: "#/components/schemas/RunId" }
        label: { type: string, description: "A short name for people to type, such as `r7`." }
        permission: { $ref: "#/components/schemas/Permission" }
        replaces: { type: string, description: The id of an earlier request whose diff went out of date. }
        rule: { type: string, description: The label of the allow rule that answered the request. }

    Permission:
      type: object
      required: [action, notes]
      properties:
        action: { $ref: "#/components/schemas/Action" }
        notes: { type: array, items: { type: string } }
        cannotAllow: { type: string, description: Why the room can only deny the request. }
        coverage:
          $ref: "#/components/schemas/Coverage"
          description: What a rule that is made from the request would cover.

    Action:
      description: What the agent wants to do. For a type that you do not know, show the request's `summary`.
      type: object
      required: [type]
      properties:
        type: { type: string, enum: [command, edit, tool, unknown] }
        command: { type: string, description: For `command`. }
        folder: { type: [string, "null"], description: For `command`. Null stands for the agent's own folder. }
        files: { type: array, items: { $ref: "#/components/schemas/FileEdit" }, description: For `edit`. }
        name: { type: string, description: For `tool`. }
        input: { type: string, description: For `tool`. }

    FileEdit:
      type: object
      required: [path, change, newPath, diff, added, removed, notes]
      properties:
        path: { type: string }
        change: { type: string, enum: [create, modify, delete, rename] }
        newPath: { type: [string, "null"] }
        diff: { type: string }
        added: { type: integer }
        removed: { type: integer }
        notes: { type: array, items: { type: string } }

    Coverage:
      description: One command in a folder, or all edits in a folder.
      type: object
      required: [type]
      properties:
        type: { type: string, enum: [command, edits, unknown] }
        folder: { type: string }
        command: { type: string }
        notes: { type: array, items: { type: string } }

    RequestAnswer:
      type: object
      required: [allow]
      properties:
        allow: { type: boolean }
        always: { type: boolean, description: "With `allow`, this makes a rule that allows the same again." }
        reason:
          type: string
          description: A denial's reason is posted as a mention from `name`, or goes to the task.
        name: { type: string }

    AllowRule:
      type: object
      required: [label, agent, task, covers]
      properties:
        label: { type: string }
        agent: { type: [string, "null"], description: Null in a rule for a task. }
        task: { type: [integer, "null"] }
        covers: { $ref: "#/components/schemas/Coverage" }

    AllowRuleChange:
      type: object
      allOf: [{ $ref: "#/components/schemas/AllowRule" }]
      required: [isRevoked]
      properties:
        isRevoked: { type: boolean }

    NewTask:
      type: object
      required: [text]
      properties:
        text: { type: string, description: The request. It may be empty with `review`. }
        name: { type: string, description: Who asks. }
        addAgents: { type: boolean, description: "Bring in the project's agents first, as `task new` does." }
        clientKey: { type: string, description: A repeat of the key gets the task that the first request opened. }
        agent: { type: string }
        otherAgents: { type: array, items: { type: string }, description: Each of these makes an attempt of its own. }
        readOnly: { type: boolean }
        permissions: { $ref: "#/components/schemas/PermissionLevel" }
        flow: { type: string }
        cast:
          type: object
          additionalProperties: { type: string }
          description: The agent for each role of the flow.
        branch: { type: boolean, description: Whether the task gets its own branch. By default the team file decides. }
        base: { type: string, description: The commit or branch that the task's branch starts from. }
        check:
          type: string
          description: A command in place of the team file's check, or an empty string for no check.
        land: { type: boolean, description: Land the task as soon as it has passed. }
        review: { $ref: "#/components/schemas/OwnChange" }

    OwnChange:
      description: A change of your own to review. By default it is everything that is not committed.
      type: object
      properties:
        staged: { type: boolean }
        base: { type: string }

    TaskState:
      type: string
      enum: [queued, working, needs-you, ready, failed, closed]

    TaskSummary:
      type: object
      required:
        [number, state, reason, title, agent, flow, parent, waitsFor, heldUntil, question, isVerdict, changedAt,
         seconds, spent, branch, check, size, canLand, landed, pullRequest, attempts, step]
      properties:
        number: { type: integer }
        state: { $ref: "#/components/schemas/TaskState" }
        reason: { type: [string, "null"], description: Why the task is in that state. }
        title: { type: string }
        agent: { type: string, description: The agent of the latest run. }
        flow: { type: [string, "null"] }
        parent: { type: [integer, "null"], description: The task that delegated this one. }
        waitsFor:
          type: [integer, "null"]
          description: A delegated task, if this task needs you only because that one does.
        heldUntil:
          oneOf: [{ $ref: "#/components/schemas/Time" }, { type: "null" }]
          description: A usage limit holds the queued task until then.
        question: { type: [string, "null"], description: The question that is open. }
        isVerdict: { type: boolean, description: That question asks for a verdict. }
        changedAt: { $ref: "#/components/schemas/Time" }
        seconds: { type: number, description: How long the task had been working at `changedAt`. }
        spent: { $ref: "#/components/schemas/Usage" }
        branch: { type: [string, "null"] }
        check:
          enum: [pending, running, passed, failed, null]
          description: For the files as they are now. Null with no check.
        size: { oneOf: [{ $ref: "#/components/schemas/DiffSize" }, { type: "null" }] }
        canLand: { type: boolean, description: Whether the task could land now. }
        landed: { type: [string, "null"], description: The commit with which the task landed. }
        pullRequest: { type: [string, "null"], description: A URL. }
        attempts:
          type: array
          items: { type: integer }
          description: All attempts at the same request, if there are several.
        step:
          oneOf: [{ $ref: "#/components/schemas/Activity" }, { type: "null" }]
          description: The latest activity of the run or check that is under way.

    OpenedTask:
      type: object
      allOf: [{ $ref: "#/components/schemas/TaskSummary" }]
      properties:
        warnings: { type: array, items: { type: string } }

    SteeredTask:
      type: object
      allOf: [{ $ref: "#/components/schemas/TaskSummary" }]
      required: [correction]
      properties:
        correction:
          oneOf: [{ $ref: "#/components/schemas/PostedMessage" }, { type: "null" }]
          description: Null if no agent was working, so that the text is only a note.

    Task:
      type: object
      required:
        [number, state, reason, waitsFor, heldUntil, text, by, agent, parent, readOnly, flow, createdAt, changedAt,
         seconds, notes, questions, runs, resultRun, workRun, children, undoneFiles, branch, folder, checks, changes,
         canLand, landed, landedOn, pullRequest, jobFailure, warnings]
      properties:
        number: { type: integer }
        state: { $ref: "#/components/schemas/TaskState" }
        reason: { type: [string, "null"] }
        waitsFor:
          type: [integer, "null"]
          description: A delegated task, if this task needs you only because that one does.
        heldUntil:
          oneOf: [{ $ref: "#/components/schemas/Time" }, { type: "null" }]
          description: A usage limit holds the queued task until then.
        text: { type: string, description: The request. }
        by: { type: string }
        agent: { type: string }
        parent:
          oneOf: [{ $ref: "#/components/schemas/RunId" }, { type: "null" }]
          description: The run that delegated this task.
        readOnly: { type: boolean }
        permissions: { $ref: "#/components/schemas/PermissionLevel" }
        flow: { oneOf: [{ $ref: "#/components/schemas/CastFlow" }, { type: "null" }] }
        createdAt: { $ref: "#/components/schemas/Time" }
        changedAt: { $ref: "#/components/schemas/Time" }
        seconds: { type: number }
        notes: { type: array, items: { $ref: "#/components/schemas/Note" } }
        questions: { type: array, items: { $ref: "#/components/schemas/Question" } }
        runs: { type: array, items: { $ref: "#/components/schemas/Run" } }
        resultRun: { type: [integer, "null"], description: The last run that answered. }
        workRun:
          type: [integer, "null"]
          description: If that answer is a review, the run that says what was done.
        children: { type: array, items: { type: integer }, description: The tasks that this one has delegated. }
        undoneFiles: { type: integer }
        branch: { type: [string, "null"], description: Null for a task that works in place. }
        folder: { type: [string, "null"], description: Where the task works. }
        check: { type: string, description: The check's command. }
        checks: { type: array, items: { $ref: "#/components/schemas/Check" } }
        changes: { oneOf: [{ $ref: "#/components/schemas/BranchChanges" }, { type: "null" }] }
        canLand: { type: boolean, description: Whether the task could land now. }
        landed: { type: [string, "null"], description: The commit with which the task landed. }
        landedOn: { type: [string, "null"], description: The branch that has that commit. }
        pullRequest: { type: [string, "null"], description: A URL. }
        jobFailure: { oneOf: [{ $ref: "#/components/schemas/JobFailure" }, { type: "null" }] }
        warnings: { type: array, items: { type: string }, description: What you would not expect. }
        clientKey: { $ref: "#/components/schemas/Internal" }
        worktree: { $ref: "#/components/schemas/Internal" }
        land: { $ref: "#/components/schemas/Internal" }
        attempts: { $ref: "#/components/schemas/Internal" }
        reverts: { $ref: "#/components/schemas/Internal" }
        reviews: { $ref: "#/components/schemas/Internal" }
        onlyLowersLevel: { $ref: "#/components/schemas/Internal" }

    RunId:
      type: object
      required: [task, run]
      properties:
        task: { type: integer }
        run: { type: integer }

    Run:
      description: One agent's turn at a task.
      type: object
      allOf: [{ $ref: "#/components/schemas/RunId" }]
      required:
        [agent, standsInFor, phase, readOnly, permissions, turn, headless, sandboxed, folder, startedAt, endedAt,
         ending, briefId, resultId, result, isResultCut, findings, diffGaps, files, unseen, changedWhileReadOnly,
         isUndone, commit]
      properties:
        agent: { type: string }
        standsInFor: { type: [string, "null"], description: "If `agent` is a fallback, the agent whose run this was." }
        phase:
          type: string
          enum: [queued, starting, running, ending, done]
          description: The phases come in this order.
        readOnly: { type: boolean }
        permissions: { oneOf: [{ $ref: "#/components/schemas/PermissionLevel" }, { type: "null" }] }
        turn: { oneOf: [{ $ref: "#/components/schemas/FlowTurn" }, { type: "null" }] }
        headless: { type: boolean }
        sandboxed: { type: boolean }
        folder: { type: [string, "null"] }
        startedAt: { oneOf: [{ $ref: "#/components/schemas/Time" }, { type: "null" }] }
        endedAt: { oneOf: [{ $ref: "#/components/schemas/Time" }, { type: "null" }] }
        ending: { oneOf: [{ $ref: "#/components/schemas/RunEnding" }, { type: "null" }] }
        briefId: { type: [string, "null"], description: The message that is the run's brief. }
        resultId: { type: [string, "null"], description: The run's last reply. }
        result: { type: [string, "null"] }
        isResultCut: { type: boolean, description: "`result` is only the opening of that reply." }
        findings: { type: array, items: { $ref: "#/components/schemas/Finding" } }
        diffGaps:
          type: array
          items: { type: string, enum: [redacted, cut, binary, controls, missing] }
          description: How the diff in the run's brief fell short.
        files: { type: array, items: { type: string }, description: The files that changed during the run. }
        unseen: { type: array, items: { $ref: "#/components/schemas/UnseenChange" } }
        changedWhileReadOnly:
          type: array
          items: { type: string }
          description: The files that changed although none should have.
        isUndone: { type: boolean }
        commit: { type: [string, "null"], description: The commit of the task's branch that has the run's work. }
        warnings: { $ref: "#/components/schemas/Internal" }
        snapshotError: { $ref: "#/components/schemas/Internal" }

    FlowTurn:
      description: Which part of a flow a run is.
      type: object
      required: [step, round]
      properties:
        step: { type: string }
        round: { type: integer }
        place: { $ref: "#/components/schemas/Internal" }
        visit: { $ref: "#/components/schemas/Internal" }
        isBlind: { $ref: "#/components/schemas/Internal" }
        isRepeat: { $ref: "#/components/schemas/Internal" }

    RunEnding:
      type: object
      allOf: [{ $ref: "#/components/schemas/Usage" }]
      required: [outcome, reason, detail, verdict]
      properties:
        outcome: { type: string, enum: [answered, failed, interrupted, cancelled] }
        reason: { oneOf: [{ $ref: "#/components/schemas/Reason" }, { type: "null" }] }
        detail: { type: [string, "null"] }
        verdict: { oneOf: [{ $ref: "#/components/schemas/Verdict" }, { type: "null" }] }
        doubt: { type: string, description: Why an answer that should have had a verdict has none. }
        usageLimit: { $ref: "#/components/schemas/UsageLimit", description: The limit that stopped the run. }

    Verdict:
      oneOf:
        - { type: string, enum: [approve, reject] }
        - { type: object, required: [score], properties: { score: { type: integer, description: Out of 100. } } }

    Finding:
      description: One thing that a reviewer has found.
      type: object
      required: [file, line, text, blocking]
      properties:
        file: { type: [string, "null"] }
        line: { type: [integer, "null"] }
        text: { type: string }
        blocking: { type: boolean }

    Comment:
      type: object
      required: [text, by]
      properties:
        text: { type: string }
        by: { type: string }

    Note:
      type: object
      allOf: [{ $ref: "#/components/schemas/Comment" }]
      required: [firstRun]
      properties:
        firstRun:
          type: [integer, "null"]
          description: The first run that was given the note. Null while the note is unread.
        messageId: { type: string, description: "For a correction, the message that it was sent as." }

    Question:
      type: object
      required: [run, text, isVerdict, isOpen, answer]
      properties:
        run: { type: integer }
        text: { type: string }
        isVerdict: { type: boolean }
        isOpen: { type: boolean }
        answer: { oneOf: [{ $ref: "#/components/schemas/Comment" }, { type: "null" }] }

    Check:
      type: object
      required: [command, for, tree, result]
      properties:
        command: { type: string }
        for: { type: string, enum: [run, step, landing] }
        run: { type: integer, description: "For `run`, the run that the check followed." }
        step: { type: string, description: "For `step`, the step of the flow." }
        tree:
          type: [string, "null"]
          description: The git tree that was checked. Null for a task that works in place.
        result:
          oneOf: [{ $ref: "#/components/schemas/CheckResult" }, { type: "null" }]
          description: Null while the check is running.
        folder: { $ref: "#/components/schemas/Internal" }
        visit: { $ref: "#/components/schemas/Internal" }

    CheckResult:
      type: object
      required: [passed, exitStatus, timedOut, seconds, output]
      properties:
        passed: { type: boolean }
        exitStatus: { type: [integer, "null"] }
        timedOut: { type: boolean }
        seconds: { type: number }
        output: { type: string, description: The start and the end of what the command printed. }

    BranchChanges:
      description: The task's whole change is the difference between `base` and `commit`.
      type: object
      required: [base, commit, tree, size]
      properties:
        base: { type: string }
        commit: { type: string }
        tree: { type: string }
        size: { $ref: "#/components/schemas/DiffSize" }
        settingsFiles: { $ref: "#/components/schemas/Internal" }

    DiffSize:
      type: object
      required: [files, added, removed]
      properties:
        files: { type: integer }
        added: { type: integer }
        removed: { type: integer }

    JobFailure:
      description: Why a task's set-up or landing has stopped.
      type: object
      required: [why, output]
      properties:
        why: { type: string }
        output: { type: string }

    NewNote:
      type: object
      required: [text]
      properties:
        text: { type: string }
        name: { type: string }

    TaskAnswer:
      type: object
      properties:
        text: { type: string, description: "The answer. With a `verdict`, it is an optional reason." }
        verdict: { type: string, enum: [approve, reject] }
        name: { type: string }
        addAgents: { type: boolean }

    Rerun:
      type: object
      properties:
        agent: { type: string, description: Give the task to this agent. }
        addAgents: { type: boolean }

    Landing:
      type: object
      properties:
        pr: { type: boolean, description: "Open a pull request, and leave the target branch as it is." }
        onto: { type: string, description: The target branch. By default it is the one that the task started from. }
        message: { type: string, description: The commit message. }
        addAgents: { type: boolean }

    Empty:
      description: Send `{}`.
      type: object

    TaskLog:
      type: object
      required: [steps, next, isMoving]
      properties:
        steps: { type: array, items: { $ref: "#/components/schemas/LoggedActivity" }, description: Oldest first. }
        next: { type: integer, description: The `after` of your next request. }
        isMoving: { type: boolean, description: "The task is queued or working, so more may come." }

    Activity:
      description: One thing that an agent or a check has done.
      type: object
      required: [at, kind, text]
      properties:
        at: { $ref: "#/components/schemas/Time" }
        kind:
          type: string
          enum: [read, search, edit, run, fetch, subagent, plan, tool, check, setup, output, result, skipped]
        text: { type: string, description: "The path, the command, the query or the line of output." }
        plan:
          type: array
          items: { $ref: "#/components/schemas/PlanItem" }
          description: For `plan`, the whole plan.
        skipped: { type: integer, description: "For `skipped`, how many entries were left out." }

    PlanItem:
      type: object
      required: [text, state]
      properties:
        text: { type: string }
        state: { type: string, enum: [pending, active, done] }

    LoggedActivity:
      type: object
      allOf: [{ $ref: "#/components/schemas/Activity" }]
      required: [seq]
      properties:
        seq: { type: integer }
        run: { type: integer, description: "With `agent`, for an agent's activity." }
        agent: { type: string }
        job: { type: integer, description: For a check or a set-up. It tells one command from the next. }

    Diff:
      type: object
      required: [diff, warnings, files, unseen]
      properties:
        diff: { type: string }
        warnings: { type: array, items: { type: string } }
        files: { type: array, items: { $ref: "#/components/schemas/DiffedFile" } }
        unseen: { type: array, items: { $ref: "#/components/schemas/UnseenChange" } }

    DiffedFile:
      type: object
      required: [path, oldPath, added, removed, isOmitted]
      properties:
        path: { type: string }
        oldPath: { type: [string, "null"], description: Null unless the file was renamed. }
        added: { type: [integer, "null"], description: Null for a binary file. }
        removed: { type: [integer, "null"] }
        isOmitted: { type: boolean, description: "The patch lacks this file, because it would have been too long." }

    UnseenChange:
      description: A change that no snapshot holds, and that diff and undo therefore lack.
      type: object
      required: [path, reason]
      properties:
        path: { type: string }
        reason:
          type: string
          enum: [deleted_repository, unlisted, outside, repository, unreadable, too_large, ignored, unchecked]

    UndoRequest:
      type: object
      properties:
        run: { type: integer, description: Only this run. }
        apply: { type: boolean, description: "Without this, the answer only says what would happen." }

    RedoRequest:
      type: object
      properties:
        apply: { type: boolean, description: "Without this, the answer only says what would happen." }

    Undo:
      type: object
      required: [applied, files, warnings, savedIn, isUnrecorded]
      properties:
        applied: { type: boolean }
        files: { type: array, items: { $ref: "#/components/schemas/UndoneFile" } }
        warnings: { type: array, items: { type: string } }
        savedIn: { type: [string, "null"], description: The folder with the files that an undo has saved. }
        isUnrecorded:
          type: boolean
          description: The files have changed, but the room could not log that. Repeat the request.
        reverts: { type: string, description: "For a landed task, the commit to revert." }
        revertTask: { type: integer, description: The new task that reverts that commit. }

    UndoneFile:
      type: object
      required: [path, action]
      properties:
        path: { type: string }
        action: { type: string, enum: [restore, delete, refuse] }
        reason: { type: string, description: Why the file is refused. }

    BoardEntry:
      type: object
      required: [key, value, by]
      properties:
        key: { type: string }
        value: { type: [string, "null"], description: "In an event, null deletes the key." }
        by: { type: string }

    Flow:
      type: object
      required: [name, description, roles, steps]
      properties:
        name: { type: string }
        description: { type: string }
        roles: { type: array, items: { type: string } }
        steps: { type: array, items: { $ref: "#/components/schemas/FlowStep" } }

    CastFlow:
      type: object
      allOf: [{ $ref: "#/components/schemas/Flow" }]
      required: [cast]
      properties:
        cast:
          type: object
          additionalProperties: { type: array, items: { type: string } }
          description: The agents that have each role.

    FlowStep:
      type: object
      required: [name, role, prompt]
      properties:
        name: { type: string }
        role: { type: string }
        prompt: { type: string, description: The instructions for the step's agent. }
        run: { type: string, description: A command that runs in place of an agent's turn. }
        readOnly: { $ref: "#/components/schemas/Internal" }
        beside: { $ref: "#/components/schemas/Internal" }
        gate: { $ref: "#/components/schemas/Internal" }
        back: { $ref: "#/components/schemas/Internal" }
