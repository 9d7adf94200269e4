// Disks that can fill up or lose power. Mounting one takes root on Linux.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const system = (program: string, ...args: string[]) => void execFileSync(program, args, { stdio: "pipe" });

/** `mount` gets a scratch folder and the mount point. Undefined where it fails. */
function tryToMount(mount: (scratch: string, path: string) => void) {
  const scratch = mkdtempSync(join(tmpdir(), "agentmail-disk-"));
  const path = join(scratch, "disk");
  mkdirSync(path);
  try {
    mount(scratch, path);
  } catch {
    rmSync(scratch, { recursive: true });
    return undefined;
  }
  return {
    path,
    scratch,
    remove(): void {
      system("umount", "--lazy", path);
      rmSync(scratch, { recursive: true });
    },
  };
}

export function mountSmallDisk(megabytes: number) {
  const disk = tryToMount((_, path) =>
    system("mount", "-t", "tmpfs", "-o", `size=${megabytes}m`, "tmpfs", path),
  );
  if (!disk) return undefined;
  const filler = join(disk.path, "filler");
  return {
    ...disk,
    /** Takes every byte that is free. */
    fill(): void {
      try {
        for (;;) writeFileSync(filler, Buffer.alloc(1024 * 1024), { flag: "a" });
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "ENOSPC") throw error;
      }
    },
    free: () => rmSync(filler, { force: true }),
  };
}

/** Ext4 in a file, which holds only what the system has sent to the "disk". */
export function mountLoopDisk() {
  const imageIn = (scratch: string) => join(scratch, "image");
  // With no commit by the clock, the image stands still while nothing syncs.
  const mount = (scratch: string, path: string) =>
    system("mount", "-o", "loop,commit=600,noinit_itable", imageIn(scratch), path);
  const disk = tryToMount((scratch, path) => {
    writeFileSync(imageIn(scratch), "");
    truncateSync(imageIn(scratch), 4 * 1024 ** 3);
    system("mkfs.ext4", "-q", imageIn(scratch));
    mount(scratch, path);
  });
  if (!disk) return undefined;
  const image = imageIn(disk.scratch);
  return {
    ...disk,
    /** Loses all that is only in the system's cache. Every process that used the disk must have been killed. */
    cutPower(): void {
      system("cp", "--sparse=always", image, `${image}.cut`);
      system("umount", disk.path);
      system("mv", `${image}.cut`, image);
      mount(disk.scratch, disk.path);
    },
  };
}

export function canMount(): boolean {
  const disk = mountLoopDisk();
  disk?.remove();
  return disk !== undefined;
}
