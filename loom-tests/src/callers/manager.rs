//! Follows `manager.rs`.

use super::container::Container;
use super::handle::{Failure, Handle, Message};
use crate::protocol::{Directory, NotListed, may_wait};
use std::sync::Arc;

pub(super) type Peers = Directory<Handle>;

#[derive(Clone)]
pub(crate) struct Manager(Arc<Owned>);

struct Owned(Arc<Peers>);

impl Drop for Owned {
    fn drop(&mut self) {
        shut_down(&self.0);
        self.0.clear();
    }
}

fn shut_down(peers: &Peers) {
    peers.close(|container| {
        if container.is_owner() {
            container.stop();
        }
    });
    let is_running = |container: &Handle| container.is_owner() && !container.hub.signal.has_ended();
    if may_wait() {
        while let Some(container) = peers.all().into_iter().find(is_running) {
            container.wait().unwrap();
        }
    }
}

impl Manager {
    pub(crate) fn new() -> Self {
        Self(Arc::new(Owned(Arc::new(Directory::new()))))
    }

    fn peers(&self) -> &Arc<Peers> {
        &self.0.0
    }

    /// Lists a container that is run by hand, as `ContainerBuilder::manager` does.
    pub(crate) fn build(&self, name: &'static str) -> Container {
        let container = Container::with_peers(name, Arc::downgrade(self.peers()));
        let listing = self.peers().insert(name, &container.handle(), |_| false);
        assert!(listing.is_ok());
        container
    }

    pub(crate) fn get_or_create(
        &self,
        name: &'static str,
        set_up: impl FnOnce(Container) -> Container,
    ) -> Result<Handle, Failure> {
        if let Some(existing) = self.peers().get(name) {
            return Ok(existing);
        }
        if self.peers().is_closed() {
            return Err(Failure::ManagerShutDown);
        }
        match set_up(Container::with_peers(name, Arc::downgrade(self.peers()))).launch() {
            (created, Ok(())) => Ok(created),
            (_, Err(NotListed::Taken(winner))) => Ok(winner),
            (_, Err(NotListed::Closed)) => Err(Failure::ManagerShutDown),
        }
    }

    pub(crate) fn remove(&self, name: &str) -> Option<Handle> {
        self.peers().remove_if(name, |_| true).inspect(Handle::stop)
    }

    pub(crate) fn send(&self, name: &str, message: Message) -> Result<(), Failure> {
        self.peers()
            .get_part(name, |target| Handle::new(target.hub.clone(), None))
            .ok_or(Failure::UnknownContainer)?
            .send(message)
    }

    pub(crate) fn shutdown(&self) {
        shut_down(self.peers());
    }
}
