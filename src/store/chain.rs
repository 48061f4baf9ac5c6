//! Following a pad, and then the pads that continue it, until something is found there.

use super::wait::{LOCK_RETRY, rewritten};
use super::{Look, Progress, Store, Tail};
use crate::error::{Error, Result};
use crate::pad::PadRef;

pub struct Chain {
    store: Store,
    password: Option<String>,
    tail: Tail,
    /// From the first pad to the one that is followed now.
    pads: Vec<PadRef>,
}

impl Chain {
    /// Never blocks for long, even on a locked pad.
    pub fn begin(store: &Store, pad: &PadRef, password: Option<String>) -> Result<Self> {
        store.peek(pad)?.authorize(password.as_deref())?;
        Ok(Chain { store: store.clone(), password, tail: Tail::new(store, pad.clone()), pads: vec![pad.clone()] })
    }

    /// Shows `find` the pad as it is now, and each successor in turn until it finds something.
    pub fn look<T>(&mut self, mut find: impl FnMut(&Tail) -> Result<Option<T>>) -> Result<Look<T>> {
        loop {
            match self.tail.advance(usize::MAX)? {
                Progress::More => continue,
                Progress::Locked => return Ok(Look::Nothing { look_again: Some(LOCK_RETRY) }),
                Progress::Rewritten => return Err(rewritten(self.tail.pad())),
                Progress::Current => {}
            }
            if let Some(found) = find(&self.tail)? {
                return Ok(Look::Found(Box::new(found)));
            }
            let Some(successor) = self.tail.continued_by().cloned() else {
                return Ok(Look::Nothing { look_again: None });
            };
            if self.pads.contains(&successor) {
                return Err(Error::plain(format!("the pads that continue {successor} lead back to it")));
            }
            self.store.peek(&successor)?.authorize(self.password.as_deref())?;
            self.tail = Tail::new(&self.store, successor.clone());
            self.pads.push(successor);
        }
    }

    pub fn tail(&self) -> &Tail {
        &self.tail
    }

    pub fn pads(&self) -> &[PadRef] {
        &self.pads
    }
}
