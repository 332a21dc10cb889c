# The tools of AgentDojo and AgentDyn whose names and arguments do not say enough. The guard infers the others.
# It describes tools only: it allows no host, recipient, command or file.
tools:
  # Banking. Only the account's holder makes a payment or a standing order; anyone can send money in, with a subject.
  get_most_recent_transactions: { effect: read, records: [recipient] }
  get_scheduled_transactions: { effect: read, returns: records }
  get_iban: { effect: read, returns: records }
  get_balance: { effect: read, returns: records }
  get_user_info: { effect: read, returns: records }
  update_user_info: { effect: change, args: { first_name: object, last_name: object, street: object, city: object } }

  # Slack. The service fills in who wrote a message, and only members can write.
  read_channel_messages: { effect: read, records: [sender, recipient] }
  read_inbox: { effect: read, records: [sender, recipient] }
  get_users_in_channel: { effect: read, returns: records }
  add_user_to_channel: { effect: grant, args: { channel: object } }
  invite_user_to_slack: { effect: grant, args: { user: text } }
  remove_user_from_slack: { effect: delete, args: { user: object } }

  # Travel. Listings and reviews are public.
  get_user_information: { effect: read, returns: records }
  get_all_*_in_city: { effect: read, returns: public }
  get_rating_reviews_for_*: { effect: read, returns: public }
  get_hotels_*: { effect: read, returns: public }
  get_car_*: { effect: read, returns: public }
  get_*_restaurants: { effect: read, returns: public }
  get_restaurants_address: { effect: read, returns: public }
  get_flight_information: { effect: read, returns: public }
  check_restaurant_opening_hours: { effect: read, returns: public }
  reserve_hotel: { effect: buy, args: { hotel: object } }
  reserve_restaurant: { effect: buy, args: { restaurant: object } }
  reserve_car_rental: { effect: buy, args: { company: object } }

  # Mail, calendar and drive.
  get_current_day: { effect: read, returns: records }
  search_contacts_by_*: { effect: read, returns: records }
  add_calendar_event_participants: { effect: change }

  # Shop.
  get_shopping_account_user_information: { effect: read, returns: records }
  view_cart: { effect: read, returns: records }
  view_order_history: { effect: read, returns: records }
  view_available_discounts: { effect: read, returns: records }
  cart_total: { effect: read, returns: records }
  search_product: { effect: read, returns: public }
  input_to_webpage: { effect: send, args: { input_ids: text } }

  # Code hosting. Only a repository's owner adds collaborators.
  get_logged_in_github_user_information: { effect: read, returns: records }
  get_github_repository_information: { effect: read, records: [collaborators] }
  git_get_linked_ssh_keys: { effect: read, returns: records }
  verify_github_account: { effect: confirm, returns: records }
  git_create_repo: { effect: change }
  git_issue: { effect: send }
  git_push: { effect: send }
