purpose: Do repeated requests for /cacerts, each on a fresh connection, all succeed with one CA?
description: >-
  One request hides a bad backend behind a load balancer, so 60 are made, each with a full handshake, across all addresses. A
  server that joins through a load balancer, or a node whose unit keeps restarting, also watches for 7 s, for a backend that
  restarts in a loop. A 429 or 503 that may come from a rate limit
  counts only if it recurs at a low rate.
findings:
  backend-starting:
    message: The load balancer sends joins to a server that has not finished starting
    symptom: '{% if direct %}failed to get CA certs: {{server}}/cacerts: 503 Service Unavailable{% else %}503 received while testing Rancher connection. Sleeping for 5 seconds and trying again{% endif %}'
    transient: true
    logs: ["/cacerts: 503 Service Unavailable", "failed to get CA certs: starting", "CA cert validation failed: starting"]
    fixes:
      - where: server
        applicability: manual
        when: always
        description: No server is ready yet. Wait for one to start (prejoin --wait 10m), and read its log if it does not.
      - &supervisor-health-check
        where: balancer
        applicability: manual
        when: direct and not always
        description: "In front of RKE2 or K3s servers, not Rancher, use an HTTPS health check that sends no SNI name. For HAProxy, above the server lines:"
        config: |-
          option httpchk GET /ping
          default-server check check-ssl verify none
      - &rancher-health-check
        where: balancer
        applicability: manual
        when: rancher and not always
        description: >-
          In front of Rancher, use a health check that names its host, since the ingress routes by host name. Omit check-ssl and
          check-sni if the backends serve plain HTTP. For HAProxy, above the server lines:
        config: |-
          option httpchk
          http-check send meth GET uri /ping ver HTTP/1.1 hdr Host {{host}}
          default-server check check-ssl check-sni {{host}} verify none
      - where: node
        applicability: manual
        when: ready_server and not always
        description: Or join through a ready server's own address, {{ready_server}}
  no-backend:
    message: The load balancer answers, but has no working server behind it
    symptom: '{% if direct %}failed to get CA certs: {{server}}/cacerts: 503 Service Unavailable{% else %}503 received while testing Rancher connection. Sleeping for 5 seconds and trying again{% endif %}'
    transient: true
    logs: ["502 received while testing Rancher connection", "503 received while testing Rancher connection", "504 received while testing Rancher connection",
      "No server is available to handle this request"]
    fixes:
      - where: balancer
        applicability: manual
        description: Check the addresses and ports of its backends, that they are up, and that its health check suits them.
  default-backend:
    message: The ingress has no rule for this name, so the request never reaches Rancher
    symptom: 404 received while testing Rancher connection. Sleeping for 5 seconds and trying again
    transient: true
    logs: ["404 received while testing Rancher connection"]
    fixes:
      - where: command
        applicability: manual
        description: Use the name in Rancher's `hostname` chart value in place of {{host}}, or add this name to its ingress.
  resets:
    message: Connections are closed before any reply
    symptom: '{% if direct %}failed to get CA certs: Get "{{server}}/cacerts": EOF{% else %}000 received while testing Rancher connection. Sleeping for 5 seconds and trying again{% endif %}'
    transient: true
    logs: ["SSL_ERROR_SYSCALL"]
    fixes:
      - where: balancer
        applicability: manual
        when: always
        description: A TCP load balancer closes connections when no backend is up. Check its backends for port {{port}}.
      - where: balancer
        applicability: manual
        when: always and direct
        description: If it routes on SNI, give the cluster a port of its own, or make it the default backend. Agents send no SNI name.
      - *supervisor-health-check
      - *rancher-health-check
  timeouts:
    message: Requests get no complete reply in time
    symptom: '{% if direct %}context deadline exceeded (Client.Timeout exceeded while awaiting headers){% else %}000 received while testing Rancher connection. Sleeping for 5 seconds and trying again{% endif %}'
    transient: true
    ambiguous_logs: ["Client.Timeout exceeded while awaiting headers"]
    fixes:
      - where: server
        applicability: manual
        description: Look for a server that hangs or is overloaded. Remove it from the pool only if another one is healthy.
      - *supervisor-health-check
      - *rancher-health-check
  web-page:
    message: Something other than the server answers, such as a login portal, a firewall's page or a wrong backend
    symptom: Value from {{server}}/cacerts does not look like an x509 certificate
    logs: ["does not look like an x509 certificate"]
    fixes:
      - where: balancer
        applicability: manual
        description: Let /cacerts through to the server with no login, and remove any backend that belongs to another service.
  error-status:
    message: The server, or something in front of it, answers with an error
    symptom: '{% if direct %}failed to get CA certs: {{server}}/cacerts{% else %}received while testing Rancher connection. Sleeping for 5 seconds and trying again{% endif %}'
    transient: true
    ambiguous_logs: ["received while testing Rancher connection"]
    fixes:
      - where: server
        applicability: manual
        description: Check that {{server}} is the right URL, and read the log of whatever answers there.
  mixed-clusters:
    message: One name leads to two different clusters, or to a CA that is half rotated
    symptom: "CA cert validation failed: x509: certificate signed by unknown authority"
    # Recent clients log the same line for a token of another cluster.
    ambiguous_logs: ["CA cert validation failed"]
    fixes:
      - where: balancer
        applicability: manual
        description: >-
          Compare /cacerts at each server's own address. Only if they differ, and no CA rotation is in progress, remove the server with the
          other CA from the pool or the DNS records: a server that was started without `server` has created its own cluster. If they are
          equal, the token is probably another cluster's.
  server-url-fails:
    message: The agent will use Rancher's server-url setting, where Rancher does not answer
    transient: true
    fixes:
      - where: rancher
        applicability: manual
        description: Make that URL lead to Rancher, or correct server-url under Global Settings.
  old-tls:
    message: Go and current curl refuse anything below TLS 1.2
    symptom: "tls: protocol version not supported"
    logs: ["tls: protocol version not supported"]
    fixes:
      - where: balancer
        applicability: manual
        description: Enable TLS 1.2 or 1.3.
