purpose: Will AppArmor, SELinux, fapolicyd or the CIS profile get in the way?
description: SELinux is fine where the install brings its policy, as RKE2's RPM and K3s's online script do. A K3s install script from before 2024 stops without it.
findings:
  no-apparmor-parser:
    message: With some releases of containerd, no container starts
    symptom: 'exec: "apparmor_parser": executable file not found in $PATH'
    logs: ["apparmor_parser*executable file not found"]
    fixes:
      - where: node
        applicability: unsafe
        description: Install AppArmor's parser.
        command: "{{install}}"
  no-selinux-policy:
    message: SELinux has no policy for the container runtime
    symptom: Failed to find the k3s-selinux policy
    logs: ["Failed to find the k3s-selinux policy", "Failed to apply container_runtime_exec_t"]
    fixes:
      - where: node
        applicability: unsafe
        when: repository_url
        description: "Install the policy from Rancher's RPM repository, which trusts its signing key, and set `selinux: true` in the node's configuration."
        command: >-
          dnf install -y --repofrompath=rancher-selinux,{{repository_url}} --setopt=rancher-selinux.gpgcheck=1
          --setopt=rancher-selinux.gpgkey=https://rpm.rancher.io/public.key container-selinux {{program}}-selinux
      - where: node
        applicability: manual
        when: not repository_url
        description: "Add the rpm.rancher.io repository for this distribution, install container-selinux and {{program}}-selinux, and set `selinux: true` in the node's configuration."
  fapolicyd:
    message: fapolicyd is likely to stop the executables that the service unpacks
    symptom: "fork/exec: operation not permitted"
    logs: ["fork/exec */rancher/*operation not permitted"]
    fixes:
      - where: node
        applicability: unsafe
        description: Allow the cluster's directories, then run `fagenrules --load`.
        command: mkdir -p /etc/fapolicyd/rules.d && printf '%s\n' {{rules}} > /etc/fapolicyd/rules.d/81-{{program}}-data.rules
  bad-profile:
    message: RKE2 refuses this profile setting
    symptom: invalid value provided for --profile flag
    logs: ["invalid value provided for --profile flag"]
    fixes:
      - where: node
        applicability: manual
        description: "Use this, and do not set protect-kernel-defaults to false:"
        config: "profile: cis"
  no-etcd-user:
    message: With this profile, a server runs etcd as a user of its own
    symptom: "missing required user: unknown user etcd"
    logs: ["missing required*etcd"]
    fixes:
      - where: node
        applicability: safe
        description: Add the user and group.
        command: groupadd -f -r etcd && { id etcd || useradd -r -M -s /sbin/nologin -g etcd etcd; }
