//! Working memory that the patches of a rank use in turn.

use crate::base::sync::Mutex;
use std::any::Any;
use std::sync::Arc;

/// It holds as many values of a type as were in use at once, which is one for each thread and not for each patch. Which
/// one a patch gets depends on timing, so their contents must not matter.
#[derive(Clone)]
pub(super) struct Spares(Arc<Mutex<Vec<Box<dyn Any + Send>>>>);

impl Default for Spares {
    fn default() -> Self {
        Self(Arc::new(Mutex::new(Vec::new())))
    }
}

impl Spares {
    pub(super) fn lend<T: Default + Send + 'static>(&self, work: impl FnOnce(&mut T)) {
        let spare = {
            let mut all = self.0.lock();
            (all.iter().rposition(|it| it.is::<T>())).map(|position| all.remove(position))
        };
        let mut value = spare.unwrap_or_else(|| Box::<T>::default());
        work(value.downcast_mut().expect("it was chosen by its type"));
        self.0.lock().push(value);
    }
}
