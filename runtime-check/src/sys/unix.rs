//! Process control that the standard library lacks.

use std::os::unix::process::CommandExt;
use std::process::Command;

/// Gives the child its own process group, no core file, and an end if the thread that started it dies.
pub fn confine(command: &mut Command) {
    command.process_group(0);
    // SAFETY: the closure makes two system calls on values of its own. It neither allocates nor locks.
    unsafe {
        command.pre_exec(|| {
            let none = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
            libc::setrlimit(libc::RLIMIT_CORE, &none);
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
            Ok(())
        });
    }
}

/// Kills the process group that [`confine`] made for the child `leader`.
pub fn kill_group(leader: u32) {
    // SAFETY: takes no pointers. A group that has already ended only makes the call fail.
    unsafe { libc::killpg(leader as libc::pid_t, libc::SIGKILL) };
}

/// Makes descendants that lose their parent into children of this process.
pub fn adopt_orphans() {
    // SAFETY: takes no pointers and changes only who reaps this process's descendants.
    unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1 as libc::c_ulong) };
}

/// Kills and reaps a child of this process.
pub fn end_child(child: libc::pid_t) {
    // SAFETY: `waitpid` accepts a null status pointer.
    unsafe {
        libc::kill(child, libc::SIGKILL);
        libc::waitpid(child, std::ptr::null_mut(), 0);
    }
}
