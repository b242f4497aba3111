purpose: Do WebSocket upgrade headers get through to Rancher?
description: >-
  The handshake asks for a WebSocket version that no server accepts, so no tunnel can open; Rancher's refusal says which headers
  arrived. With an API token a real upgrade is made too. Only the cluster agent and the Docker agent use WebSocket, so for a
  custom node this is a warning.
findings:
  upgrade-stripped:
    message: A proxy removes the upgrade headers, so nodes install and the cluster never connects
    symptom: "Failed to connect to proxy: websocket: bad handshake"
    logs: ["websocket: bad handshake", "token not found in*header", "the client is not using the websocket protocol"]
    ambiguous_logs: ["waiting for cluster agent to connect", "Error during upgrade for host"]
    fixes:
      - where: balancer
        applicability: manual
        description: "Enable WebSocket support. For nginx:"
        config: |-
          proxy_http_version 1.1;
          proxy_set_header Upgrade $http_upgrade;
          proxy_set_header Connection "upgrade";
