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
