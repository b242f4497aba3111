purpose: Can executables and containers run from the data directory's file system?
description: RKE2 and K3s unpack their executables into the data directory. noexec on /tmp or /run is harmless. For a mounted image, /etc/fstab is read.
findings:
  noexec:
    message: The service cannot run the executables that it unpacks
    symptom: "fork/exec: permission denied"
    logs: ["fork/exec */rancher/*permission denied"]
    fixes:
      - where: node
        applicability: unsafe
        when: is_live
        description: Allow executables there, and remove noexec from that line of /etc/fstab too.
        command: mount -o remount,bind,exec {{mount_point}}
      - where: node
        applicability: manual
        when: not is_live
        description: Remove noexec from the line for {{mount_point}} in /etc/fstab.
  read-only:
    message: The service cannot write its data
    symptom: read-only file system
    ambiguous_logs: ["read-only file system"]
    fixes:
      - where: node
        applicability: manual
        description: Mount {{mount_point}} read-write, or set data-dir to a directory that is.
  read-only-prefix:
    message: The K3s installer has nowhere to put its executable
    symptom: Read-only file system
    fixes:
      - where: node
        applicability: safe
        description: Create its fallback directory, or set INSTALL_K3S_BIN_DIR.
        command: mkdir -p /opt/bin
  unfit-for-overlay:
    message: containerd keeps images in overlayfs, which needs a local file system under it
    symptom: '"overlayfs" snapshotter cannot be enabled for'
    logs: ["snapshotter cannot be enabled for", "overlayfs does not support d_type"]
    fixes:
      - where: node
        applicability: manual
        description: Put the data directory on ext4, or XFS with ftype=1, or choose another snapshotter. ZFS works from 2.2.
  volatile:
    message: The node's certificates and images would be lost at every boot
    fixes:
      - where: node
        applicability: manual
        description: Put the data directory on a disk.
