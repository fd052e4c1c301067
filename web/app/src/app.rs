//! The frame around every view, and the choice of view by the address's fragment, which works on any static host.

use std::collections::BTreeMap;

use gloo_events::EventListener;
use web_sys::ScrollRestoration;
use yew::prelude::*;

use crate::{browser, catalogue::Catalogue, deletions::Deletions, share::SharedCase, workspace::Workspace};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Route {
    Diagnose,
    /// The list, or one topic.
    Catalogue(Option<String>),
    Share(String),
}

impl Route {
    fn current() -> Route {
        let fragment = browser::window().location().hash().unwrap_or_default();
        match fragment.trim_start_matches(['#', '/']).split('/').collect::<Vec<_>>()[..] {
            ["catalogue"] => Route::Catalogue(None),
            ["catalogue", topic] => Route::Catalogue(Some(topic.to_owned())),
            ["share", id] => Route::Share(id.to_owned()),
            _ => Route::Diagnose,
        }
    }
}

/// The view that the address names. Each view opens where it was left, which a browser cannot see to when the view is
/// drawn only after the address has changed.
#[hook]
fn use_route() -> UseStateHandle<Route> {
    let route = use_state(Route::current);
    let positions = use_mut_ref(BTreeMap::<Route, f64>::new);
    let setter = route.setter();
    use_effect_with((*route).clone(), move |shown| {
        let (window, shown) = (browser::window(), shown.clone());
        let _ = window.history().and_then(|history| history.set_scroll_restoration(ScrollRestoration::Manual));
        if !positions.borrow().is_empty() {
            browser::reveal("top", false);
            window.scroll_to_with_x_and_y(0.0, positions.borrow().get(&shown).copied().unwrap_or_default());
        }
        let listener = EventListener::new(&window, "hashchange", move |_| {
            positions.borrow_mut().insert(shown.clone(), browser::window().scroll_y().unwrap_or_default());
            setter.set(Route::current());
        });
        move || drop(listener)
    });
    route
}

#[component]
pub fn App() -> Html {
    let route = use_route();
    use_effect_with((), |()| browser::drop_old_files());
    // A diagnosis stays alive behind the catalogue, so that a big file is not read again on the way back.
    let open_share = use_mut_ref(|| None);
    let in_catalogue = matches!(*route, Route::Catalogue(_));
    if !in_catalogue {
        *open_share.borrow_mut() = if let Route::Share(id) = &*route { Some(id.clone()) } else { None };
    }
    let open_share = open_share.borrow().clone();
    let back = open_share.as_ref().map_or("#/".to_owned(), |id| format!("#/share/{id}"));

    html! { <>
        <header id="top" tabindex="-1">
            <a class="brand" href="#/">{"gputriage"}</a>
            <nav aria-label="Views">
                <a href={back} aria-current={(!in_catalogue).then_some("page")}>{"Diagnose"}</a>
                <a href="#/catalogue" aria-current={in_catalogue.then_some("page")}>{"Catalogue"}</a>
            </nav>
        </header>
        <main>
            <Deletions />
            <div hidden={in_catalogue}>
                if let Some(id) = open_share {
                    <SharedCase key={id.clone()} id={id.clone()} />
                } else {
                    <Workspace />
                }
            </div>
            if let Route::Catalogue(topic) = &*route {
                <Catalogue topic={topic.clone()} />
            }
        </main>
    </> }
}
