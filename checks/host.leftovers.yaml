purpose: Is anything left of an earlier cluster?
description: >-
  A node whose saved CA is the server's has already joined, and image archives are preparation; neither is a leftover. Keep
  /etc/rancher/node/password, which a node needs to rejoin under the same name.
findings:
  running:
    message: Another cluster service runs here, and holds the ports and directories
    fixes:
      - &uninstall
        where: node
        applicability: unsafe
        when: uninstall_script
        description: If this node is to leave that cluster permanently, copy any new config.yaml and uninstall. That deletes {{old_data_dir}} and /etc/rancher/{{old_distro}}, and for RKE2 the node password.
        command: "{{uninstall_script}}"
      - where: node
        applicability: unsafe
        when: not uninstall_script
        description: Stop it, and then uninstall it.
        command: systemctl disable --now {{service}}
  kubeadm:
    message: Two kubelets cannot share a node
    fixes:
      - where: node
        applicability: unsafe
        description: Take the node out of its cluster. This deletes its certificates and any local etcd data.
        command: kubeadm reset && systemctl disable --now kubelet
  old-etcd:
    message: A server with etcd data ignores `server`, and resumes its old cluster
    # No log pattern belongs here: a changed address or token gives the same lines, and these fixes delete data.
    fixes:
      - *uninstall
      - &delete
        where: node
        applicability: unsafe
        when: not uninstall_script
        description: If this node is to leave that cluster permanently and has no uninstall script, stop any service and delete the old state. This deletes the old cluster's etcd data, snapshots and certificates, and keeps image archives and manifests.
        command: >-
          for directory in {{directories}}; do [ ! -d "$directory" ] ||
          find "$directory" -mindepth 1 -maxdepth 1 ! -name images ! -name manifests -exec rm -rf --one-file-system {} +; done
  old-server:
    message: A server that has another cluster's certificates and keys cannot join this one
    symptom: newer than datastore and could cause a cluster outage
    fixes: [*uninstall, *delete]
  server-host:
    message: A server already includes an agent, and a second one takes the same ports, directories and node identity
    fixes:
      - where: node
        applicability: manual
        description: If this is the server's own host, start no agent here; run the join on the new machine, with the server's address in `server`.
      - where: node
        applicability: manual
        description: Only if this is a clone or a former server, disable {{service}}, uninstall it, delete /etc/rancher/node, and give the machine its own host name before it joins. That deletes this copy of the cluster's keys and etcd data.
  not-a-member:
    message: This server's etcd data does not match the member list, because its address changed or it was removed
    symptom: this server is not a member of the etcd cluster
    logs: ["This server is a not a member of the etcd cluster", "this server is not a member of the etcd cluster"]
    fixes:
      - where: node
        applicability: manual
        description: Keep the etcd data. If the server's address changed, restore the old address or node-ip. If other servers hold quorum, it can instead be removed from the cluster and joined again.
  old-identity:
    message: The node holds an old cluster's certificates and server list, which can delay or disturb the join
    symptom: token CA hash does not match the Cluster CA certificate hash
    fixes: [*uninstall, *delete]
  rpms:
    message: The installer will not put a tarball over RPMs
    symptom: Cannot perform tar install on host with existing RKE2 RPMs
    logs: ["Cannot perform tar install on host with existing RKE2 RPMs"]
    fixes:
      - where: command
        applicability: manual
        description: Install with INSTALL_RKE2_METHOD=rpm, or uninstall RKE2 first.
      - *uninstall
  old-agent:
    message: Rancher would take this node for the machine that it was before, and ignore its new roles, name and labels
    symptom: Cattle ID was already detected as
    fixes:
      - where: node
        applicability: unsafe
        description: Unless this is the same node joining the same cluster again, stop rancher-system-agent and delete its identity. Delete the old machine in Rancher too.
        command: rm -f {{files}}
  empty-agent-id:
    message: The script stops at an empty agent id
    symptom: Cattle ID was empty, aborting installation
    logs: ["Cattle ID was empty"]
    fixes:
      - where: node
        applicability: unsafe
        description: Delete the file if it is empty, so that the script generates an id.
        command: grep -q '[^[:space:]]' {{path}} || rm -f {{path}}
  interlock:
    message: The script would wait up to five minutes for the lock of a plan
    fixes:
      - where: node
        applicability: unsafe
        description: If rancher-system-agent is not applying a plan, delete the lock.
        command: rm -f {{path}}
  rke1:
    message: Old certificates and etcd data break a new cluster
    symptom: Waiting for node to register. Either cluster is not ready for registering
    ambiguous_logs: ["Waiting for node to register"]
    fixes:
      - where: node
        applicability: manual
        description: Only if this node has permanently left the old cluster, remove that cluster's containers (`docker ps -a`), back up and move away /etc/kubernetes, /var/lib/etcd and /opt/rke, and reboot. They hold its certificates, etcd data and snapshots.
      - where: rancher
        applicability: manual
        description: See in Rancher that the cluster is not stuck provisioning, that it has etcd, controlplane and worker nodes, and that this node's old entry is gone.
  network-state:
    message: A stale CNI configuration or link can break pod networking
    logs: ["cni0*already has an IP address different from"]
    fixes:
      - where: node
        applicability: unsafe
        when: files
        description: Delete the old configuration, and the addresses that it handed out.
        command: rm -rf --one-file-system {{files}}
      - where: node
        applicability: unsafe
        when: links
        description: Delete the old links.
        command: for link in {{links}}; do ip link delete dev "$link"; done
      - where: node
        applicability: manual
        when: has_chains
        description: Reboot, which clears the old rules unless they were saved with the node's own.
