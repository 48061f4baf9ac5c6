//! Giving back memory that a long-lived process needed only to get started.

/// Unmaps this program's code from the process, and frees the heap's unused pages. What still runs is mapped again from
/// the page cache, so only the pages of start-up stay out: the command line, the config parser, the launch.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn release_unused() {
    use nix::libc;

    unsafe extern "C" fn unmap_code(object: *mut libc::dl_phdr_info, _: usize, _: *mut libc::c_void) -> libc::c_int {
        // SAFETY: the loader passes a valid description. A read-only segment holds only what its file holds.
        unsafe {
            let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let segments = std::slice::from_raw_parts((*object).dlpi_phdr, (*object).dlpi_phnum.into());
            for segment in segments.iter().filter(|it| it.p_type == libc::PT_LOAD && it.p_flags & libc::PF_W == 0) {
                let start = ((*object).dlpi_addr + segment.p_vaddr) as usize;
                let (first, end) = (start.next_multiple_of(page), (start + segment.p_memsz as usize) / page * page);
                libc::madvise(first as *mut _, end.saturating_sub(first), libc::MADV_DONTNEED);
            }
        }
        // The program itself comes first, and the libraries' pages are shared with everyone anyway.
        1
    }
    // SAFETY: neither call changes what any memory in use holds.
    unsafe {
        libc::malloc_trim(0);
        libc::dl_iterate_phdr(Some(unmap_code), std::ptr::null_mut());
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn release_unused() {}
